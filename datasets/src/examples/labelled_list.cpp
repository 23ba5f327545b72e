#include "datasets/src/examples/labelled_list.h"

#include <fmt/ranges.h>
#include <heed/core/error.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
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

// A spreadsheet's sum of the values `above`, which as an example would outweigh them all.
bool is_total_row(std::string_view text, double value, const std::vector<double>& above) {
  if (above.size() < 2 || text.size() > 16 ||
      !is_one_of(name_key(text), "total totals grandtotal sum 合计 总计 合計 總計"))
    return false;
  const double sum = std::reduce(above.begin(), above.end());
  return std::abs(value - sum) <= 0.01 * std::abs(sum) + 1e-9;  // The cells may be rounded.
}

// The inside of a list, set or tuple as Python, NumPy or JSON writes it: 'a', "b's", 3.
std::vector<std::string> list_items(std::string_view list) {
  std::vector<std::string> items;
  while (!(list = trimmed(list)).empty()) {
    const bool is_quoted = list[0] == '\'' || list[0] == '"';
    const char closer = is_quoted ? list[0] : ',';
    std::string& item = items.emplace_back();
    std::size_t at = is_quoted ? 1 : 0;
    for (; at < list.size() && list[at] != closer; ++at) {
      if (is_quoted && list[at] == '\\' && at + 1 < list.size()) ++at;
      item += list[at];
    }
    list.remove_prefix(std::min(at + 1, list.size()));
  }
  return items;
}

std::vector<std::string> labels_in_cell(std::string_view cell) {
  cell = trimmed(cell);
  const bool is_list = (cell.starts_with('[') && cell.ends_with(']')) ||
                       (cell.starts_with('{') && cell.ends_with('}')) ||
                       (cell.starts_with("('") && cell.ends_with(')'));
  return is_list ? list_items(cell.substr(1, cell.size() - 2)) : split_at(cell, ",;|");
}

std::optional<bool> truth_of(std::string_view cell) {
  cell = trimmed(cell);
  if (const std::optional<double> number = real_number(cell)) {
    return *number == 0 || *number == 1 ? std::optional(*number == 1) : std::nullopt;
  }
  if (cell.empty() || is_one_of(name_key(cell), "false no")) return false;
  if (is_one_of(name_key(cell), "true yes")) return true;
  return std::nullopt;
}

}  // namespace

void LabelledList::read(ByteStream& bytes, Index max_bytes) {
  open_records(bytes, max_bytes, options_.encoding, *this, [&](LineStream& lines) {
    const Format& format = find_format(lines, kind());
    if (format.rows != RowFormat::lines) refuse_other_tasks(lines, class_request(options_), kind());
    try {
      format.read(lines, *this);
    } catch (const Error&) {
      if (!options_.labels_are_classes) refuse_other_labels();  // Mending the row would not help.
      throw;
    }
  });
}

void LabelledList::start(const std::vector<std::string>& names, const Columns& columns) {
  for (const Index column : columns.labels) {
    label_columns_.push_back(column_title(names, column));
    if (columns.labels.size() > 1) class_id(label_columns_.back(), {1});  // Even if no row has it.
  }
  report().text_column = column_title(names, columns.text);
  report().label_column = fmt::format("{}", fmt::join(label_columns_, ","));
}

Labels LabelledList::labels_in(const Record& record) const {
  if (record.label_list != nullptr) return *record.label_list;
  const std::vector<const std::string*>& cells = record.labels;
  if (std::count(cells.begin(), cells.end(), nullptr) == std::ssize(cells)) return std::nullopt;
  if (cells.size() == 1)
    return options_.multi_label ? labels_in_cell(*cells[0]) : std::vector{*cells[0]};

  std::vector<std::string> labels;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::optional<bool> is_set = cells[i] == nullptr ? false : truth_of(*cells[i]);
    if (!is_set) {
      fail(fmt::format("the label column {} holds {}, not 0 or 1", excerpt(label_columns_[i]),
                       excerpt(*cells[i])),
           {record.line});
    }
    if (*is_set) labels.push_back(label_columns_[i]);
  }
  return labels;
}

void LabelledList::add_example(std::string_view text, const Labels& labels, Place place) {
  text = trimmed(text);
  if (text.empty()) return skip("no text", place);
  if (!labels) return skip("no label", place);

  std::vector<Index> ids;
  for (const std::string& label : *labels) {
    if (!options_.numeric_labels && !is_blank(label)) ids.push_back(class_id(label, place));
  }
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  if (options_.numeric_labels) {
    if (std::ranges::all_of(*labels, is_missing_value)) return skip("no label", place);
    if (labels->size() > 1) fail(fmt::format("{} are not one number", excerpts(*labels)), place);
    const double value = number_in(trimmed(labels->front()), place);
    if (is_total_row(text, value, data_.values)) return skip("total row", place);
    data_.values.push_back(value);
  } else if (options_.multi_label) {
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

double LabelledList::number_in(std::string_view label, Place place) {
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

Index LabelledList::class_id(std::string_view name, Place place) {
  const auto [entry, is_new] = class_ids_.try_emplace(composed(with_plain_line_ends(trimmed(name))),
                                                      std::ssize(data_.classes));
  if (is_new) data_.classes.push_back(entry->first);
  if (std::ssize(data_.classes) > max_classes) fail(too_many_classes(), place);
  return entry->second;
}

void LabelledList::refuse_other_labels() const {
  const std::vector<Index> sizes = class_counts(data_);
  std::map<std::string, Index> counts;
  for (const auto& [name, id] : class_ids_) counts[name] = sizes[id];
  detail::refuse_other_labels(counts, report());
}

TextSplits LabelledList::combine(std::vector<LabelledList> lists) {
  std::set<std::string_view> names;
  for (const LabelledList& list : lists) {
    list.check_not_empty("text", "label");
    names.insert(list.data_.classes.begin(), list.data_.classes.end());
    if (std::ssize(names) > max_classes) {
      throw Error("{}: {}", list.report().name, too_many_classes());
    }
  }
  const std::vector<std::string> classes(names.begin(), names.end());

  TextSplits splits;
  for (LabelledList& list : lists) {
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
