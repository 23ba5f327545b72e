#include "datasets/src/formats/delimited/header.h"

#include <algorithm>
#include <map>
#include <set>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::optional<TopRow> row_with_both_names(LineStream& lines, std::string_view separators,
                                          const ColumnRequest& request) {
  for (Index ahead = 0; ahead < sampled_lines && lines.peek(ahead) != nullptr; ++ahead) {
    for (const char separator : separators) {
      Row row = parse_row(lines, ahead, separator);
      if (row.width() >= 2 && named_roles(row.cells, request) == 2) {
        return TopRow{separator, ahead, std::move(row)};
      }
    }
  }
  return std::nullopt;
}

// Whether a row has a word for its label while all those below have numbers.
bool heads_numbers(const Row& row, const std::vector<TopRow>& below, Index column) {
  const auto has_number = [&](const Row& other) {
    return column < other.width() && real_number(trimmed(other.cells[column]));
  };
  return below.size() >= 2 && !has_number(row) && !is_blank(row.cells[column]) &&
         std::ranges::all_of(below, [&](const auto& top) { return has_number(top.row); });
}

// For columns that are given as numbers. An example's label is like those below it.
bool is_header(const Row& row, const std::vector<TopRow>& below, const Columns& columns,
               const TextReadOptions& options) {
  constexpr Index rows_for_each_label = 10;  // With these, a label that never recurs stands out.
  const Index column = columns.labels[0];
  std::set<std::string_view> labels;
  for (const TopRow& top : below) {
    if (column < top.row.width()) labels.insert(trimmed(top.row.cells[column]));
  }
  if (named_roles({row.cells[columns.text], row.cells[column]}, class_request({})) == 2)
    return true;
  if (labels.contains(trimmed(row.cells[column]))) return false;
  return named_roles(row.cells, class_request(options)) > 0 || heads_numbers(row, below, column) ||
         (!labels.empty() && std::ssize(labels) * rows_for_each_label <= std::ssize(below));
}

// The width of the narrowest row that has all the chosen columns, or 0.
Index narrowest(const std::vector<TopRow>& rows, const Columns& columns) {
  Index last = std::max(columns.text, columns.pair);
  for (const Index text : columns.more_text) last = std::max(last, text);
  for (const Index label : columns.labels) last = std::max(last, label);
  Index width = 0;
  for (const TopRow& top : rows) {
    if (top.row.width() > last && (width == 0 || top.row.width() < width)) width = top.row.width();
  }
  return width;
}

}  // namespace

std::vector<TopRow> sample_rows(LineStream& lines, Index ahead, char separator, Index width,
                                Index most_lines) {
  std::vector<TopRow> rows;
  for (const Index end = ahead + most_lines; ahead < end && lines.peek(ahead) != nullptr;) {
    TopRow top{separator, ahead, parse_row(lines, ahead, separator, width)};
    ahead += top.row.lines;
    if (top.row.filled_cells() >= 2) rows.push_back(std::move(top));
  }
  return rows;
}

std::optional<char> separator_hint(std::string line) {
  std::erase(line, '"');
  if (!line.starts_with("sep=") || line.size() < 5 ||
      line.find_first_not_of(line[4], 4) != std::string::npos) {
    return std::nullopt;
  }
  return line[4];
}

std::string possible_separators(LineStream& lines) {
  if (lines.converted() != nullptr) return ",";
  const std::optional<char> hint = separator_hint(*lines.peek());
  if (!hint) return std::string(table_separators);
  lines.drop();
  if (lines.peek() == nullptr) throw Error("{}: the table is empty", lines.name());
  return {*hint};
}

TopRow first_regular_row(LineStream& lines, std::string_view separators,
                         const ColumnRequest& request) {
  TopRow best{separators.back(), 0, {{*lines.peek()}}};
  Index most_rows = 0;
  for (const char separator : separators) {
    const std::vector<TopRow> rows = sample_rows(lines, 0, separator);
    std::map<Index, Index> rows_of_width;
    for (const TopRow& top : rows) ++rows_of_width[top.row.width()];
    for (const auto& usual : rows_of_width) {
      if (usual.second <= most_rows) continue;
      most_rows = usual.second;
      best = *std::find_if(rows.begin(), rows.end(), [&](const TopRow& top) {
        return top.row.width() >= usual.first || named_roles(top.row.cells, request) > 0;
      });
    }
  }
  return best;
}

TopRow find_top_row(LineStream& lines, const ColumnRequest& request, Index most_rows_above) {
  const std::string separators = possible_separators(lines);
  if (const std::optional<TopRow> top = row_with_both_names(lines, separators, request)) {
    if (top->ahead <= most_rows_above) return *top;
    const std::vector<TopRow> rows = sample_rows(lines, 0, top->separator);
    if (std::ssize(rows) <= most_rows_above || rows[most_rows_above].ahead >= top->ahead)
      return *top;
  }
  TopRow top = first_regular_row(lines, separators, request);
  if (named_roles(top.row.cells, request) > 0) return top;
  // A spreadsheet pads a title to the table's width, so it passes for a regular row.
  constexpr Index most_title_lines = 10;
  const ColumnRequest usual{request.text_role, request.label_role};
  for (const TopRow& below :
       sample_rows(lines, top.ahead + top.row.lines, top.separator, 0, most_title_lines)) {
    if (below.row.filled_cells() < 2 * top.row.filled_cells()) continue;
    const auto& cells = below.row.cells;
    return named_roles(cells, request) + named_roles(cells, usual) > 0 ? below : top;
  }
  return top;
}

TableLayout layout_from(const TopRow& top, const std::vector<TopRow>& below, const Columns& columns,
                        bool has_header) {
  TableLayout layout{.separator = top.separator, .has_header = has_header, .columns = columns};
  const Row& row = top.row;
  const Index narrowest_below = narrowest(below, columns);
  if (has_header) {
    layout.title_lines = top.ahead;
    layout.header_lines = row.lines;
    layout.names = row.cells;
    layout.width = std::max(row.width(), narrowest_below);
  } else {
    layout.width = narrowest_below == 0 ? row.width() : std::min(row.width(), narrowest_below);
    layout.names.resize(layout.width);
  }
  return layout;
}

TableLayout find_table_layout(LineStream& lines, const TextReadOptions& options) {
  const ColumnRequest request = class_request(options);
  if (options.no_labels) return find_text_pair_layout(lines, {request});
  const TopRow top = find_top_row(lines, request, sampled_lines);
  const Row& row = top.row;
  const Columns columns = choose_columns(row.cells, options, lines.place(top.ahead));
  const std::vector<TopRow> below =
      sample_rows(lines, top.ahead + row.lines, top.separator, row.width());
  TableLayout layout = layout_from(
      top, below, columns, !are_numbered(options) || is_header(row, below, columns, options));
  layout.is_header_guessed =
      layout.has_header && are_numbered(options) && named_roles(row.cells, request) < 2;
  return layout;
}

}  // namespace heed::datasets::detail
