#include "datasets/src/example_list.h"

#include <heed/core/error.h>

#include <algorithm>
#include <set>
#include <utility>

#include "datasets/src/other_tasks.h"
#include "datasets/src/read_limits.h"
#include "datasets/src/spelling.h"

namespace heed::datasets::detail {
namespace {

std::string too_many_classes() {
  return fmt::format("over the limit of {} classes; is --label-column right?", max_classes);
}

}  // namespace

ExampleList::ExampleList(const std::string& name, bool multi_label, Split split)
    : SourceTally(name), multi_label_(multi_label), split_(split) {}

void ExampleList::add(std::string_view text, const Labels& labels, Place place) {
  text = trimmed(text);
  if (text.empty()) return skip("no text", place);
  if (!labels) return skip("no label", place);

  std::vector<Index> ids;
  for (const std::string& label : *labels) {
    if (!is_blank(label)) ids.push_back(class_id(label, place));
  }
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  if (multi_label_) {
    data_.label_sets.push_back(std::move(ids));
  } else if (ids.size() == 1) {
    data_.labels.push_back(ids[0]);
  } else if (ids.empty()) {
    return skip("no label", place);
  } else {
    fail(fmt::format("several labels ({}) need --multi-label", excerpts(*labels)), place);
  }
  data_.texts.push_back(with_plain_line_ends(text));
  ++report().examples;
}

Index ExampleList::class_id(std::string_view name, Place place) {
  const auto [entry, is_new] = class_ids_.try_emplace(composed(with_plain_line_ends(trimmed(name))),
                                                      std::ssize(data_.classes));
  if (is_new) data_.classes.push_back(entry->first);
  if (std::ssize(data_.classes) > max_classes) fail(too_many_classes(), place);
  return entry->second;
}

void ExampleList::refuse_other_labels() const {
  std::vector<Index> counts(data_.classes.size());
  for (Index example = 0; example < data_.size(); ++example) {
    for (const Index label : data_.labels_of(example)) ++counts[label];
  }
  detail::refuse_other_labels(data_.classes, counts, report());
}

TextSplits ExampleList::combine(std::vector<ExampleList> lists) {
  std::set<std::string_view> names;
  for (const ExampleList& list : lists) {
    list.check_not_empty("text", "label");
    names.insert(list.data_.classes.begin(), list.data_.classes.end());
    if (std::ssize(names) > max_classes) {
      throw Error("{}: {}", list.report().name, too_many_classes());
    }
  }
  const std::vector<std::string> classes(names.begin(), names.end());

  TextSplits splits;
  for (ExampleList& list : lists) {
    TextDataset& data = splits.*list.split_ = std::move(list.data_);
    std::vector<Index> sorted_id;
    for (const std::string& name : data.classes) {
      sorted_id.push_back(std::lower_bound(classes.begin(), classes.end(), name) - classes.begin());
    }
    for (Index& label : data.labels) label = sorted_id[label];
    for (std::vector<Index>& labels : data.label_sets) {
      for (Index& label : labels) label = sorted_id[label];
      std::sort(labels.begin(), labels.end());
    }
    splits.read_reports.push_back(std::move(list.report()));
  }
  splits.train.classes = splits.validation.classes = splits.test.classes = classes;
  return splits;
}

}  // namespace heed::datasets::detail
