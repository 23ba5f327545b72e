#include "datasets/src/examples/pair_list.h"

#include <algorithm>
#include <numeric>

#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/charset_decoder.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::string cleaned_side(std::string_view text) {
  std::string spaced = with_plain_line_ends(text);
  std::replace(spaced.begin(), spaced.end(), '\0', ' ');
  return std::string(trimmed(spaced));
}

}  // namespace

std::vector<std::pair<Split, PairList>> PairList::read(ByteStream& bytes, Index max_bytes,
                                                       const PairReadOptions& options,
                                                       Split split) {
  if (is_one_of(extension_key(without_compression(bytes.name())), "po pot mo")) {
    throw Error(
        "{}: heed does not read gettext catalogues; convert it to a table of sources and targets, "
        "as msgunfmt and po2csv do",
        bytes.name());
  }
  const RecordFile file(bytes, max_bytes, options.encoding, pair_request(options));
  std::vector<std::pair<Split, PairList>> lists;
  for (const RecordTable& table : file.tables_for(split))
    lists.emplace_back(table.split, PairList(bytes.name(), options)).second.read_table(table);
  return lists;
}

void PairList::read_table(const RecordTable& table) {
  begin(table);
  refuse_other_tasks(table.lines, pair_request(options_), kind());
  find_format(table.lines, kind()).read(table.lines, *this);
  if (options_.target.empty()) refuse_other_targets(data_.targets, report());
  const std::vector<std::string>& sources = data_.sources;
  // A text model has taken any header of recordings for the first pair.
  if (!options_.speech && !sources.empty() && is_sound_file(sources.back()) &&
      std::all_of(sources.begin() + 1, sources.end(), is_sound_file)) {
    check_medium(report().name, true, options_);
  }
}

Columns PairList::choose(const std::vector<std::string>& names, const std::string& where) {
  std::vector<Index> all(names.size());
  std::iota(all.begin(), all.end(), 0);
  Columns columns = choose_pair_columns(names, all, pair_request(options_), where);
  add_segment_columns(names, columns);
  return columns;
}

TableLayout PairList::find_layout(LineStream& lines) {
  TableLayout layout = find_pair_layout(lines, pair_request(options_));
  add_segment_columns(layout.names, layout.columns);
  return layout;
}

void PairList::add_segment_columns(const std::vector<std::string>& names, Columns& columns) {
  if (!options_.speech) return;
  segment_columns_ = SegmentColumns(names);
  if (segment_columns_.start < 0) return;
  columns.labels.push_back(segment_columns_.start);
  if (segment_columns_.end >= 0) columns.labels.push_back(segment_columns_.end);
}

void PairList::start(const std::vector<std::string>& names, const Columns& columns) {
  report().direction_assumed = columns.are_by_order;
  name_sides(column_title(names, columns.text), column_title(names, columns.labels[0]));
}

void PairList::add(const Record& record) {
  const std::string* target = record.labels[0];
  // "Total,Gesamt" is a pair, and so is a number among numbers.
  if (record.may_be_total && record.is_last && data_.size() > 1 &&
      !is_figure(data_.sources.back()) && !is_figure(data_.targets.back()))
    return skip("total row", {record.line});
  add_pair(record.text, target == nullptr ? std::string_view() : *target, record.line);
  if (segment_columns_.start < 0 || std::ssize(fragments_) == data_.size()) return;
  try {
    fragments_.push_back(segment_columns_.fragment([&](Index column) {
      const std::string* time = record.labels[column == segment_columns_.start ? 1 : 2];
      return time == nullptr ? std::string_view() : *time;
    }));
  } catch (const Error& error) {
    fail(error.what(), {record.line});
  }
}

std::pair<std::string, Segment> PairList::recording_of(Index pair) const {
  try {
    return split_segment(data_.sources[pair] + (fragments_.empty() ? "" : fragments_[pair]));
  } catch (const Error& error) {
    fail(error.what(), {lines_[pair]});
  }
}

void PairList::name_sides(std::string source, std::string target) {
  if (options_.reverse) source.swap(target);
  report().text_column = std::move(source);
  report().label_column = std::move(target);
}

void PairList::add_pair(std::string_view source, std::string_view target, Index line) {
  const std::string from = cleaned_side(options_.reverse ? target : source);
  const std::string to = cleaned_side(options_.reverse ? source : target);
  if (from.empty()) return skip(to.empty() ? "empty row" : "no source", {line});
  if (to.empty()) return skip("no target", {line});
  data_.sources.push_back(options_.speech ? from : composed(from));  // A path must keep its bytes.
  data_.targets.push_back(composed(to));
  lines_.push_back(line);
  ++report().examples;
}

void PairList::move_to(PairSplits& splits, Split split) {
  check_not_empty("source", "target");
  split_of(splits, split) = std::move(data_);
  splits.read_reports.push_back(std::move(report()));
}

void check_pair_options(const PairReadOptions& options) {
  const CharsetDecoder known_encoding(options.encoding);
  if (options.speech && options.reverse) {
    throw Error("speech cannot be reversed: a model writes text, not sound");
  }
}

void check_medium(std::string_view name, bool is_speech, const PairReadOptions& options) {
  if (is_speech && !options.speech) {
    throw Error("{} holds recordings, not source texts; use a speech model (in C++, set .speech)",
                name);
  }
  if (!is_speech && options.speech) {
    throw Error(
        "{} holds texts, not recordings; a speech model needs fsdd, tones, or a table of sound "
        "files' paths and their transcripts",
        name);
  }
}

void check_no_choice(std::string_view name, const PairReadOptions& options) {
  if (options.source.empty() && options.target.empty()) return;
  throw ColumnError(
      "{} has no columns or languages to choose from; leave out `source` and `target`", name);
}

}  // namespace heed::datasets::detail
