#include "datasets/src/examples/labelled_list.h"

#include <heed/core/error.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::string too_many_classes() {
  return fmt::format("over the limit of {} classes; is `label_column` right?", max_classes);
}

// As R, pandas, Excel and SQL write it.
bool is_missing_value(std::string_view cell) {
  return is_blank(cell) || is_one_of(name_key(cell), "na nan null none");
}

// As in 1,234 but not in 0,125 or 3,5.
bool may_separate_thousands(std::string_view number, std::size_t comma) {
  const auto high = whole_number(number.substr(0, comma).substr(number.find_first_not_of("+-")));
  return high > 0 && high < 1000 && number.size() == comma + 4;
}

}  // namespace

ExampleList::ExampleList(const std::string& name, const TextReadOptions& options, Split split)
    : SourceTally(name),
      multi_label_(options.multi_label),
      numeric_labels_(options.numeric_labels),
      split_(split) {}

void ExampleList::add(std::string_view text, const Labels& labels, Place place) {
  text = trimmed(text);
  if (text.empty()) return skip("no text", place);
  if (!labels) return skip("no label", place);

  std::vector<Index> ids;
  for (const std::string& label : *labels) {
    if (!numeric_labels_ && !is_blank(label)) ids.push_back(class_id(label, place));
  }
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  if (numeric_labels_) {
    if (std::ranges::all_of(*labels, is_missing_value)) return skip("no label", place);
    if (labels->size() > 1) fail(fmt::format("{} are not one number", excerpts(*labels)), place);
    data_.values.push_back(number_in(trimmed(labels->front()), place));
  } else if (multi_label_) {
    data_.label_sets.push_back(std::move(ids));
  } else if (ids.size() == 1) {
    data_.labels.push_back(ids[0]);
  } else if (ids.empty()) {
    return skip("no label", place);
  } else {
    fail(fmt::format("several labels ({}) need `multi_label`", excerpts(*labels)), place);
  }
  data_.texts.push_back(with_plain_line_ends(text));
  ++report().examples;
}

double ExampleList::number_in(std::string_view label, Place place) {
  const auto refuse = [&](std::string_view problem) {
    fail(fmt::format("the label {} {}", excerpt(label), problem), place);
  };
  constexpr std::string_view minus_sign = "\u2212";
  std::string number(label);
  if (number.starts_with(minus_sign)) number.replace(0, minus_sign.size(), "-");
  const std::size_t at = number.find_first_of(".,");
  const char separator = at == std::string::npos ? '\0' : std::exchange(number[at], '.');
  const std::optional<double> value = real_number(number);
  if (!value)
    refuse("is not a number such as 4, -2.5 or 1e-3, with no unit or thousands separator");
  if (!(std::abs(*value) <= std::numeric_limits<float>::max())) refuse("is infinite, or too large");
  // Spreadsheets put semicolons between cells where the comma is the decimal separator.
  if (separator == ',' && decimal_separator_ != ',' && may_separate_thousands(number, at) &&
      !report().format.starts_with("semicolon"))
    refuse("is ambiguous; write it with a decimal point, or without a thousands separator");
  if (separator != 0 &&
      std::exchange(decimal_separator_, separator) == (separator == ',' ? '.' : ','))
    refuse("is ambiguous, since the labels have both decimal commas and points; keep to one");
  return *value;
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
    TextDataset& data = split_of(splits, list.split_) = std::move(list.data_);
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
