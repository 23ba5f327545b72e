#include "models/src/jobs/joining.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "models/src/jobs/reading.h"
#include "models/src/jobs/results.h"

namespace heed::models {
namespace {

using datasets::DataSplits, datasets::PairDataset, datasets::ReadReport, datasets::TaggedDataset,
    datasets::TextDataset;

template <class Data>
std::array<Data*, 3> splits_in(DataSplits<Data>& data) {
  return {&data.train, &data.validation, &data.test};
}

template <class Item>
void move_to_end(std::vector<Item>& all, std::vector<Item>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

template <class Data>
std::string source_name(const DataSplits<Data>& data) {
  return data.read_reports.empty() ? "a built-in set" : data.read_reports[0].name;
}

template <class Data>
[[noreturn]] void refuse_to_join(const DataSplits<Data>& data, const DataSplits<Data>& more,
                                 std::string_view reason) {
  throw Error("cannot join {} to {}: {}", source_name(more), source_name(data), reason);
}

void join_reports(Job& job, std::vector<ReadReport>& reports, std::vector<ReadReport>& more) {
  const DataOptions& given = job.data;
  for (const auto& [number, column] :
       {std::pair{given.text_column + given.source, &ReadReport::text_column},
        {given.pair_column, &ReadReport::pair_column},
        {given.label_column + given.target, &ReadReport::label_column}}) {
    if (number.empty() || !are_numbers(number) || reports.empty() || more.empty()) continue;
    const std::string &first = reports[0].*column, &next = more[0].*column;
    if (are_numbers(first) || are_numbers(next) ||
        datasets::label_key(first) == datasets::label_key(next))
      continue;
    job.warn("column {} is '{}' in {}, but '{}' in {}; if their orders differ, give its name",
             number, shortened(first), reports[0].name, shortened(next), more[0].name);
  }
  move_to_end(reports, more);
}

// A column's place may have decided its role, and another file may order its columns otherwise.
bool is_turned(const PairDataset& data, const PairDataset& more) {
  static constexpr Index telling_rows = 2000;
  const auto words_of = [](const Lines& texts) {
    std::set<std::string> words;
    for (Index i = 0; i < std::min(std::ssize(texts), telling_rows); ++i) {
      std::istringstream text(texts[i]);
      words.insert(std::istream_iterator<std::string>(text), {});
    }
    return words;
  };
  const std::set<std::string> first = words_of(data.sources), second = words_of(data.targets);
  Index straight = 0, crossed = 0;
  for (const Lines* side : {&more.sources, &more.targets}) {
    for (const std::string& word : words_of(*side)) {
      if (first.contains(word) != second.contains(word))
        ++(first.contains(word) == (side == &more.sources) ? straight : crossed);
    }
  }
  return crossed > 4 * (straight + 1);
}

// `classes` is sorted, and has all of the data's.
void renumber(TextDataset& data, const Lines& classes) {
  const auto update = [&](Index& label) {
    label = std::ranges::lower_bound(classes, data.classes[label]) - classes.begin();
  };
  std::ranges::for_each(data.labels, update);
  for (std::vector<Index>& labels : data.label_sets) {
    std::ranges::for_each(labels, update);
    const std::set<Index> distinct(labels.begin(), labels.end());
    labels.assign(distinct.begin(), distinct.end());
  }
  data.classes = classes;
}

std::set<std::string> span_labels(datasets::TaggedSplits& data) {
  std::set<std::string> labels;
  for (const TaggedDataset* split : splits_in(data)) {
    for (const auto& [tag, count] : tag_counts(*split)) {
      if (tag != "O") labels.emplace(datasets::parts_of_tag(tag).label);
    }
  }
  return labels;
}

void respell(TaggedDataset& data, const std::string& label, const std::string& spelling) {
  for (Lines& tags : data.tags) {
    for (std::string& tag : tags) {
      const std::string_view own = datasets::parts_of_tag(tag).label;
      if (own == label) tag.replace(own.data() - tag.data(), own.size(), spelling);
    }
  }
}

// A sentence of no known document is one of its own.
void number_documents(TaggedDataset& data, Index first) {
  if (data.documents.empty()) data.documents = first_positions(data.size());
  for (Index& document : data.documents) document += first;
}

}  // namespace

void warn_if_unlike(Job& job, const datasets::TextSplits& data, const datasets::TextSplits& more,
                    bool are_labels_checked) {
  const TextDataset &all = data.train, &rows = more.train;
  if (!are_labels_checked && rows.classes.size() > 1 &&
      std::ranges::find_first_of(rows.classes, all.classes) == rows.classes.end()) {
    job.warn(
        "{} has none of the labels of {}; if that is a mistake, spell them alike, or choose their "
        "column with `label_column`",
        source_name(more), source_name(data));
  }
  if (all.values.empty() || rows.values.empty()) return;
  const auto ours = std::ranges::minmax(all.values), theirs = std::ranges::minmax(rows.values);
  if (theirs.max < ours.min || theirs.min > ours.max) {
    job.warn("{} has values from {} to {}, but {} from {} to {}; are they in the same unit?",
             source_name(more), theirs.min, theirs.max, source_name(data), ours.min, ours.max);
  }
}

void join(Job& job, datasets::TextSplits& data, datasets::TextSplits more) {
  for (const auto& [has, what] :
       {std::pair{&TextDataset::has_pairs, "pairs of texts"},
        {&TextDataset::has_values, "scores"},
        {&TextDataset::is_multi_label, "lists of labels; give `multi_label`"}}) {
    if (std::ranges::any_of(splits_in(data), has) != std::ranges::any_of(splits_in(more), has))
      refuse_to_join(data, more, fmt::format("only one of them has {}", what));
  }
  std::set<std::string> names(data.train.classes.begin(), data.train.classes.end());
  names.insert(more.train.classes.begin(), more.train.classes.end());
  const Lines classes(names.begin(), names.end());
  join_reports(job, data.read_reports, more.read_reports);
  for (int i = 0; i < 3; ++i) {
    TextDataset &all = *splits_in(data)[i], &rows = *splits_in(more)[i];
    renumber(all, classes);
    renumber(rows, classes);
    move_to_end(all.texts, rows.texts);
    move_to_end(all.pairs, rows.pairs);
    move_to_end(all.labels, rows.labels);
    move_to_end(all.label_sets, rows.label_sets);
    move_to_end(all.values, rows.values);
  }
}

void join(Job& job, datasets::TaggedSplits& data, datasets::TaggedSplits more) {
  const std::set<std::string> known = span_labels(data), added = span_labels(more);
  const auto has_prefixes = [](const TaggedDataset& rows) {
    return datasets::tag_scheme(tag_counts(rows)) == datasets::TagScheme::prefixed;
  };
  if (!known.empty() && !added.empty() && has_prefixes(data.train) != has_prefixes(more.train))
    refuse_to_join(data, more, "their tags are of different kinds, such as B-PER and PER");
  for (const std::string& label : added) {
    const auto alike = std::ranges::find(known, datasets::label_key(label), datasets::label_key);
    if (alike == known.end() || known.contains(label) || job.data.exact_labels) continue;
    job.note("  Read the label '{}' as '{}'", shortened(label), shortened(*alike));
    for (TaggedDataset* split : splits_in(more)) respell(*split, label, *alike);
  }
  join_reports(job, data.read_reports, more.read_reports);
  for (int i = 0; i < 3; ++i) {
    TaggedDataset &all = *splits_in(data)[i], &rows = *splits_in(more)[i];
    if (!all.documents.empty() || !rows.documents.empty()) {
      number_documents(all, 0);
      number_documents(rows, all.empty() ? 0 : std::ranges::max(all.documents) + 1);
    }
    move_to_end(all.texts, rows.texts);
    move_to_end(all.tokens, rows.tokens);
    move_to_end(all.tags, rows.tags);
    move_to_end(all.documents, rows.documents);
  }
}

void join(Job& job, datasets::PairSplits& data, datasets::PairSplits more) {
  if (is_turned(data.train, more.train))
    refuse_to_join(data, more,
                   "its sources and targets seem to be the other way round; give each file a "
                   "header, and name the columns with `source` and `target`");
  join_reports(job, data.read_reports, more.read_reports);
  for (int i = 0; i < 3; ++i) {
    PairDataset &all = *splits_in(data)[i], &rows = *splits_in(more)[i];
    if (!all.alternatives.empty() || !rows.alternatives.empty()) {
      all.alternatives.resize(all.size());
      rows.alternatives.resize(rows.size());
    }
    move_to_end(all.sources, rows.sources);
    move_to_end(all.targets, rows.targets);
    move_to_end(all.recordings, rows.recordings);
    move_to_end(all.alternatives, rows.alternatives);
  }
}

void join(Job& /*job*/, DataSplits<datasets::Corpus>& /*data*/,
          const DataSplits<datasets::Corpus>& /*more*/) {
  throw SettingError(
      "a language model takes `data` once; put the files in a folder, and give that");
}

}  // namespace heed::models
