#include "datasets/src/examples/pair_list.h"

#include <algorithm>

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

PairList::PairList(const std::string& name, const PairReadOptions& options)
    : SourceTally(name), reverse_(options.reverse), speech_(options.speech) {}

void PairList::name_sides(std::string source, std::string target) {
  if (reverse_) source.swap(target);
  report().text_column = std::move(source);
  report().label_column = std::move(target);
}

void PairList::add(std::string_view source, std::string_view target, Index line) {
  const std::string from = cleaned_side(reverse_ ? target : source);
  const std::string to = cleaned_side(reverse_ ? source : target);
  if (from.empty()) return skip(to.empty() ? "empty row" : "no source", {line});
  if (to.empty()) return skip("no target", {line});
  data_.sources.push_back(speech_ ? from : composed(from));  // A path must keep its bytes.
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
