#include <algorithm>
#include <cctype>
#include <set>
#include <span>

#include "datasets/src/formats/columns.h"
#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/io/line_stream.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

bool starts_with_digit(std::string_view cell) {
  cell = trimmed(cell);
  return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0])) != 0;
}

// A few words, and no sentence.
bool could_be_name(std::string_view cell) {
  cell = trimmed(cell);
  return cell.size() <= 40 && std::count(cell.begin(), cell.end(), ' ') < 3 &&
         !cell.ends_with('.') && !cell.ends_with('!') && !cell.ends_with('?');
}

// The name of a label or an id, as stands beside that of the texts.
bool is_companion_name(const std::string& cell, const TextColumnRequest& request) {
  return could_be_name(cell) &&
         (name_key(cell) == "id" ||
          !candidate_columns({cell}, request.columns.label_role, "").empty());
}

bool has_companion_name(const Row& row, const TextColumnRequest& request) {
  return std::ranges::any_of(row.cells,
                             [&](const auto& cell) { return is_companion_name(cell, request); });
}

// In prose a space follows each comma or semicolon, unless it stands in a number.
bool is_divided_like_prose(std::string_view line, char separator) {
  if (separator != ',' && separator != ';') return false;
  for (std::size_t at = line.find(separator); at != line.npos; at = line.find(separator, at + 1)) {
    const std::string_view after = line.substr(at + 1, 4);
    const bool groups_digits = at > 0 && starts_with_digit(line.substr(at - 1, 1)) &&
                               after.size() >= 3 && whole_number(after.substr(0, 3));
    if (!after.empty() && !after.starts_with(' ') && !groups_digits) return false;
  }
  return true;
}

// The line as a row that names the texts' column, under whichever separator splits it most. With no
// other column it is taken for CSV, whose quotes can span lines.
std::optional<TopRow> as_text_header(LineStream& lines, Index ahead, std::string_view separators,
                                     const TextColumnRequest& request) {
  std::optional<TopRow> top;
  for (const char separator : separators) {
    Row row = parse_row(lines, ahead, separator);
    if (text_candidates(row.cells, request).empty()) continue;
    if (!top || row.width() > top->row.width() || top->row.width() == 1)
      top = {separator, ahead, std::move(row)};
  }
  return top;
}

// Whether the lines above `top` are a title. Otherwise they are rows, and "question" is a text.
bool is_below_title(LineStream& lines, const TopRow& top, const TextColumnRequest& request) {
  if (top.ahead == 0 || !request.columns.text.empty()) return true;
  if (std::ranges::any_of(top.row.cells, starts_with_digit)) return false;
  if (top.row.filled_cells() == 1)
    return is_blank(*lines.peek(top.ahead - 1)) || name_key(top.row.cells[0]) == "text";
  if (named_roles(top.row.cells, request.columns) == 2) return true;
  for (Index ahead = 0; ahead < top.ahead; ++ahead) {
    if (parse_row(lines, ahead, top.separator).filled_cells() >= top.row.filled_cells())
      return false;
  }
  return true;
}

std::optional<TopRow> find_text_header(LineStream& lines, std::string_view separators,
                                       const TextColumnRequest& request) {
  constexpr Index most_title_lines = 10;
  for (Index ahead = 0; ahead <= most_title_lines && lines.peek(ahead) != nullptr; ++ahead) {
    std::optional<TopRow> top = as_text_header(lines, ahead, separators, request);
    if (top && is_below_title(lines, *top, request)) return top;
  }
  return std::nullopt;
}

// Those that are not blank, but for one that the sample's end cuts.
std::vector<TopRow> filled_rows(LineStream& sample, Index ahead, char separator, Index width = 0) {
  std::vector<TopRow> rows;
  while (sample.peek(ahead) != nullptr) {
    TopRow top{separator, ahead, parse_row(sample, ahead, separator, width)};
    if (top.row.fault == "a quote is never closed") break;
    const bool is_filled = !is_blank(*sample.peek(ahead));
    ahead += top.row.lines;
    if (is_filled) rows.push_back(std::move(top));
  }
  return rows;
}

Index count_of_width(const std::vector<TopRow>& rows, Index width) {
  return std::ranges::count_if(rows, [&](const TopRow& top) { return top.row.width() == width; });
}

// The cells of a column that are not blank.
std::vector<std::string_view> filled_cells_of(std::span<const TopRow> rows, Index column) {
  std::vector<std::string_view> cells;
  for (const TopRow& top : rows) {
    if (column < top.row.width() && !is_blank(top.row.cells[column]))
      cells.push_back(trimmed(top.row.cells[column]));
  }
  return cells;
}

// Numbers, dates or the like.
bool are_figures(const std::vector<std::string_view>& cells) {
  return !cells.empty() && std::ranges::all_of(cells, [](std::string_view cell) {
    return starts_with_digit(cell) || (cell.starts_with('-') && real_number(cell));
  });
}

// One word, such as "answer" or "user_id".
bool is_identifier(std::string_view cell) {
  const auto fits = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); };
  return std::ranges::all_of(cell, fits) && !starts_with_digit(cell);
}

// Whether the rows have one width, and something else that sentences lack.
bool is_nameless_table(LineStream& sample, char separator, const TextColumnRequest& request) {
  const std::vector<TopRow> rows = filled_rows(sample, 0, separator);
  if (rows.size() < 2) return false;
  const Row& first = rows[0].row;
  const auto line_of = [&](const TopRow& top) { return std::string_view(*sample.peek(top.ahead)); };
  if (first.filled_cells() < 2 || is_divided_like_prose(line_of(rows[0]), separator)) return false;
  const Index regular = count_of_width(rows, first.width());
  if (regular >= 2 && has_companion_name(first, request)) return true;
  if (10 * regular < 9 * std::ssize(rows)) return false;
  const auto has_quoted_cell = [&](const TopRow& top) {
    return line_of(top).find(std::string{separator, '"'}) != std::string_view::npos ||
           line_of(top).starts_with('"');
  };
  if (separator == '\t' || std::ranges::any_of(rows, has_quoted_cell)) return true;
  if (rows.size() > 2 && std::ranges::all_of(first.cells, is_identifier)) return true;
  for (Index column = 0; column < first.width(); ++column) {
    const auto cells = filled_cells_of(std::span(rows).subspan(1), column);
    if (!cells.empty() && std::all_of(cells.begin(), cells.end(), real_number)) return true;
  }
  return false;
}

// The top row where no name marks it. Sentences in a single column have commas too.
TopRow first_text_row(LineStream& lines, std::string_view separators,
                      const TextColumnRequest& request) {
  TopRow top = first_regular_row(lines, separators, request.columns);
  LineSample sample(lines, sampled_lines);
  const std::vector<TopRow> rows = filled_rows(sample.lines(), 0, top.separator);
  const bool is_prose = std::ranges::all_of(rows, [&](const TopRow& one) {
    return one.row.width() < 2 || is_divided_like_prose(*lines.peek(one.ahead), top.separator);
  });
  if (top.row.width() > 1 &&
      !(is_prose && count_of_width(rows, top.row.width()) < std::ssize(rows)))
    return top;
  Row row = parse_row(lines, 0, ',');
  if (row.width() != 1) row = {{*lines.peek()}};
  return {',', 0, std::move(row)};
}

// What to ask `names` for. A preferred number would match any table.
std::string_view asked_text(const std::vector<std::string>& names,
                            const TextColumnRequest& request) {
  if (!request.columns.text.empty() || request.preferred.empty() || is_numbers(request.preferred))
    return request.columns.text;
  const bool is_there = asks_for_any(names, request.columns.text_role, request.preferred);
  return is_there ? request.preferred : request.columns.text;
}

}  // namespace

std::vector<Index> text_candidates(const std::vector<std::string>& names,
                                   const TextColumnRequest& request) {
  const ColumnRole& role = request.columns.text_role;
  const std::vector<Index> found = candidate_columns(names, role, asked_text(names, request));
  // A header that has only some of the preferred columns is still a header.
  return found.empty() && request.columns.text.empty() ? candidate_columns(names, role, "") : found;
}

Columns choose_text_columns(const std::vector<std::string>& names, const TextColumnRequest& request,
                            const std::string& where) {
  const ColumnRole& role = request.columns.text_role;
  const std::string_view asked = asked_text(names, request);
  const std::vector<Index> found = candidate_columns(names, role, asked);
  if (found.size() == 1) return choose_text_columns(names, role, asked, where);
  throw Error("{}: {}; choose one with `text_column`, by name or number from 1", where,
              column_problem(names, found, role, asked));
}

std::optional<bool> is_text_header(const Row& row, const std::vector<TopRow>& below, Index text,
                                   const TextColumnRequest& request) {
  constexpr Index rows_for_each_value = 10;  // With these, a value that never recurs stands out.
  bool has_name = std::ranges::count_if(row.cells, is_language_code) >= 2;
  bool is_like_rows = false, stands_out = false;
  for (Index column = 0; column < row.width(); ++column) {
    const std::string_view cell = trimmed(row.cells[column]);
    if (cell.empty()) continue;
    const std::vector<std::string_view> cells = filled_cells_of(below, column);
    const std::set<std::string_view> values(cells.begin(), cells.end());
    if (values.contains(cell) || (are_figures({cell}) && are_figures(cells))) {
      is_like_rows = true;
      continue;
    }
    has_name |=
        is_companion_name(row.cells[column], request) || (column != text && are_figures(cells));
    stands_out |= !values.empty() && std::ssize(values) * rows_for_each_value <= std::ssize(cells);
  }
  if (has_name != is_like_rows) return has_name;
  const std::string_view cell = trimmed(row.cells[text]);
  const bool is_phrase = cell.find(' ') != cell.npos && cell[0] >= 'a' && cell[0] <= 'z';
  if (!has_name && !stands_out && (!could_be_name(cell) || is_phrase)) return false;
  return std::nullopt;
}

LayoutGuess guess_layout(LineStream& lines, const TextColumnRequest& request) {
  if (separator_hint(*lines.peek())) return LayoutGuess::table;
  LineSample copy(lines, sampled_lines);
  LineStream& sample = copy.lines();
  if (const std::optional<TopRow> top = find_text_header(sample, table_separators, request)) {
    const Row& row = top->row;
    const std::string_view line = *sample.peek(top->ahead);
    const std::vector<TopRow> below =
        filled_rows(sample, top->ahead + row.lines, top->separator, row.width());
    const bool is_regular =
        2 * (count_of_width(below, row.width()) + count_of_width(below, row.width() + 1)) >=
        std::ssize(below);
    const bool is_bare = could_be_name(row.cells[text_candidates(row.cells, request)[0]]);
    const bool are_names = std::ranges::all_of(row.cells, could_be_name);
    const auto is_spaced = [](const std::string& cell) { return cell.starts_with(' '); };
    const bool is_prose =
        is_divided_like_prose(line, top->separator) ||
        (!are_names && top->separator == ',' && std::ranges::any_of(row.cells, is_spaced));
    if (row.width() == 1) {
      if (top->ahead == 0 && is_bare && !below.empty()) return LayoutGuess::unclear;
    } else if (!is_prose) {
      if (is_bare && is_regular && (top->ahead == 0 || !below.empty())) return LayoutGuess::table;
      if (is_bare && has_companion_name(row, request)) return LayoutGuess::table;
    } else if (!below.empty() && count_of_width(below, row.width()) == std::ssize(below) &&
               are_names) {
      return has_companion_name(row, request) ? LayoutGuess::table : LayoutGuess::unclear;
    }
  }
  const auto divides = [&](char separator) {
    return is_nameless_table(sample, separator, request);
  };
  return std::ranges::any_of(table_separators, divides) ? LayoutGuess::unclear : LayoutGuess::lines;
}

TableLayout find_text_layout(LineStream& lines, const TextColumnRequest& request) {
  const std::string separators = possible_separators(lines);
  const bool is_numbered = is_numbers(request.columns.text);
  TextColumnRequest by_name = request;
  if (is_numbered) by_name.columns.text.clear();
  std::optional<TopRow> top;
  if (!request.no_header) top = find_text_header(lines, separators, by_name);
  const bool is_named = top.has_value();
  if (!is_named) top = first_text_row(lines, separators, by_name);

  const Row& row = top->row;
  Columns columns = choose_text_columns(row.cells, request, lines.place(top->ahead));
  columns.labels = {columns.text};
  const Index next = top->ahead + row.lines;
  lines.peek(next);  // A pipe's first row is answered without waiting for more.
  const std::vector<TopRow> below = sample_rows(lines, next, top->separator, row.width(),
                                                std::min(sampled_lines, lines.ready() - next));
  const std::optional<bool> has_header = request.no_header ? std::optional(false)
                                         : is_named || !is_numbered
                                             ? std::optional(true)
                                             : is_text_header(row, below, columns.text, by_name);
  TableLayout layout = layout_from(*top, below, columns, has_header.value_or(true));
  layout.is_header_guessed = !has_header;
  if (!layout.has_header) layout.names.resize(layout.width = row.width());
  return layout;
}

}  // namespace heed::datasets::detail
