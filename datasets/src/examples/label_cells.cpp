#include "datasets/src/examples/label_cells.h"

#include <algorithm>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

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

LabelCells::LabelCells(const std::vector<std::string>& names, const Columns& columns,
                       bool multi_label, ExampleList& examples)
    : multi_label_(multi_label) {
  for (const Index column : columns.labels) {
    examples.report().label_column += (names_.empty() ? "" : ",") + column_title(names, column);
    names_.push_back(column_title(names, column));
    if (columns.labels.size() > 1) examples.class_id(names_.back(), {1});
  }
  examples.report().text_column = column_title(names, columns.text);
}

Labels LabelCells::operator()(std::span<const std::string* const> cells,
                              const LineStream& lines) const {
  if (std::count(cells.begin(), cells.end(), nullptr) == std::ssize(cells)) return std::nullopt;
  if (cells.size() == 1) return multi_label_ ? labels_in_cell(*cells[0]) : std::vector{*cells[0]};

  std::vector<std::string> labels;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::optional<bool> is_set = cells[i] == nullptr ? false : truth_of(*cells[i]);
    if (!is_set) {
      lines.fail(fmt::format("the label column {} holds {}, not 0 or 1", excerpt(names_[i]),
                             excerpt(*cells[i])));
    }
    if (*is_set) labels.push_back(names_[i]);
  }
  return labels;
}

}  // namespace heed::datasets::detail
