#include "models/src/jobs/joining.h"

#include <heed/models/detail/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "models/src/jobs/results.h"

namespace heed::models {
namespace {

using datasets::DataSplits, datasets::PairDataset, datasets::TaggedDataset, datasets::TextDataset;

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

// A column's place may have decided its role, and another file may order its columns otherwise.
template <class Data>
void join_reports(DataSplits<Data>& data, DataSplits<Data>& more) {
  if (!data.read_reports.empty() && !more.read_reports.empty()) {
    const datasets::ReadReport &first = data.read_reports[0], &next = more.read_reports[0];
    const auto refuse_if_swapped = [&](const std::string& one, const std::string& its_twin,
                                       const char* options) {
      const bool is_named = one.find_first_not_of("0123456789") != one.npos;
      if (is_named && datasets::label_key(one) == datasets::label_key(next.text_column) &&
          datasets::label_key(its_twin) == datasets::label_key(first.text_column))
        refuse_to_join(
            data, more,
            fmt::format("their columns are read the other way round; name them with {}", options));
    };
    refuse_if_swapped(first.label_column, next.label_column, "`source` and `target`");
    refuse_if_swapped(first.pair_column, next.pair_column, "`text_column` and `pair_column`");
  }
  move_to_end(data.read_reports, more.read_reports);
}

// For each of the labels `more` that is only another spelling of one that is `known`, that one.
std::map<std::string, std::string> known_spellings(const std::set<std::string>& known,
                                                   const std::set<std::string>& more) {
  std::map<std::string, std::string> by_key, spellings;
  for (const std::string& label : known) by_key.emplace(datasets::label_key(label), label);
  for (const std::string& label : more) {
    const auto found = by_key.find(datasets::label_key(label));
    if (found != by_key.end() && !known.contains(label)) spellings[label] = found->second;
  }
  return spellings;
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

// A sentence of no known document is one of its own.
void number_documents(TaggedDataset& data, Index first) {
  if (data.documents.empty()) data.documents = first_positions(data.size());
  for (Index& document : data.documents) document += first;
}

}  // namespace

void join(Job& job, datasets::TextSplits& data, datasets::TextSplits more, bool exact_labels) {
  for (const auto& [has, what] :
       {std::pair{&TextDataset::has_pairs, "pairs of texts"},
        {&TextDataset::has_values, "scores"},
        {&TextDataset::is_multi_label, "lists of labels; give `multi_label`"}}) {
    if (std::ranges::any_of(splits_in(data), has) != std::ranges::any_of(splits_in(more), has))
      refuse_to_join(data, more, fmt::format("only one of them has {}", what));
  }
  std::set<std::string> names(data.train.classes.begin(), data.train.classes.end());
  const auto spellings =
      exact_labels ? std::map<std::string, std::string>()
                   : known_spellings(names, {more.train.classes.begin(), more.train.classes.end()});
  for (const auto& [theirs, ours] : spellings)
    job.note("  Read the label '{}' as '{}'", detail::shortened(theirs), detail::shortened(ours));
  const auto is_known = [&](const std::string& name) { return names.contains(name); };
  if (more.train.classes.size() > 1 && spellings.empty() &&
      std::ranges::none_of(more.train.classes, is_known)) {
    job.warn(
        "{} has none of the labels of {}; if that is a mistake, choose their column with "
        "`label_column`",
        source_name(more), source_name(data));
  }
  for (TextDataset* split : splits_in(more)) {
    for (std::string& name : split->classes) {
      if (spellings.contains(name)) name = spellings.at(name);
      names.insert(name);
    }
  }
  const Lines classes(names.begin(), names.end());
  join_reports(data, more);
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

void join(Job& /*job*/, datasets::TaggedSplits& data, datasets::TaggedSplits more,
          bool exact_labels) {
  const std::set<std::string> known = span_labels(data), added = span_labels(more);
  if (!known.empty() && !added.empty() && !data.train.empty() && !more.train.empty() &&
      datasets::tag_scheme(tag_counts(data.train)) != datasets::tag_scheme(tag_counts(more.train)))
    refuse_to_join(data, more, "their tags are of different kinds, such as B-PER and PER");
  if (const auto spellings = known_spellings(known, added); !spellings.empty() && !exact_labels) {
    const auto& [theirs, ours] = *spellings.begin();
    refuse_to_join(
        data, more,
        fmt::format("it has the label '{}' for '{}'; spell them alike, or give `exact_labels`",
                    detail::shortened(theirs), detail::shortened(ours)));
  }
  join_reports(data, more);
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

void join(Job& /*job*/, datasets::PairSplits& data, datasets::PairSplits more,
          bool /*exact_labels*/) {
  join_reports(data, more);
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
          const DataSplits<datasets::Corpus>& /*more*/, bool /*exact_labels*/) {
  throw SettingError(
      "a language model takes `data` once; put the files in a folder, and give that");
}

}  // namespace heed::models
