// The header and the columns of a table of pairs.
#include <unicode/uchar.h>

#include <algorithm>

#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// Further down, "question,answer" is more likely a pair than a header.
constexpr Index most_title_rows = 3;

bool is_filled(const Row& row, Index column) {
  return column < row.width() && !is_blank(row.cells[column]);
}

// Any text could be a source or a target, so only names that are known make a header.
bool is_pair_header(const Row& row, const ColumnRequest& request) {
  const auto is_name = [](const std::string& asked) {
    return !asked.empty() && !whole_number(trimmed(asked));
  };
  return is_name(request.text) || is_name(request.label) || named_roles(row.cells, request) > 0 ||
         std::count_if(row.cells.begin(), row.cells.end(), is_language_code) >= 2;
}

enum class CellShape { word, capitalised_word, other };

CellShape shape_of(const Row& row, Index column) {
  if (!is_filled(row, column)) return CellShape::other;
  const std::string_view cell = trimmed(row.cells[column]);
  Index end = 0;
  const bool is_capitalised = u_isupper(next_character(cell, end)) != 0;
  for (end = 0; end < std::ssize(cell);) {
    if (!u_isUAlphabetic(next_character(cell, end))) return CellShape::other;
  }
  return is_capitalised ? CellShape::capitalised_word : CellShape::word;
}

// Two single words, such as "German" and "English", above rows of which none is like them.
bool may_be_unknown_header(const Row& top, const std::vector<TopRow>& below,
                           const Columns& columns) {
  const auto shapes = [&](const Row& row) {
    return std::pair(shape_of(row, columns.text), shape_of(row, columns.labels[0]));
  };
  const auto own = shapes(top);
  return own.first != CellShape::other && own.second != CellShape::other && below.size() >= 2 &&
         std::ranges::none_of(below, [&](const TopRow& other) { return shapes(other.row) == own; });
}

// One side of a corpus looks like a table wherever a sentence has a comma.
bool is_mostly_undivided(LineStream& lines, const TopRow& top) {
  Index balance = 0;
  for (Index ahead = 0; ahead < sampled_lines && lines.peek(ahead) != nullptr;) {
    const Row row = parse_row(lines, ahead, top.separator, top.row.width());
    if (row.filled_cells() > 0) balance += row.width() == 1 ? 1 : -1;
    ahead += row.lines;
  }
  return balance > 0;
}

// Those with a name; or without a header, those that any row fills.
std::vector<Index> columns_in_use(const Row& top, const std::vector<TopRow>& below,
                                  bool has_header) {
  std::vector<Index> columns;
  for (Index column = 0; column < top.width(); ++column) {
    const auto fills = [&](const TopRow& other) { return is_filled(other.row, column); };
    if (is_filled(top, column) || (!has_header && std::any_of(below.begin(), below.end(), fills))) {
      columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace

TableLayout find_pair_layout(LineStream& lines, const ColumnRequest& request) {
  const TopRow top = find_top_row(lines, request, most_title_rows);
  const Row& first = top.row;
  if (first.width() < 2) lines.fail(fmt::format("there is only one column; {}", aligned_advice));
  const std::vector<TopRow> below =
      sample_rows(lines, top.ahead + first.lines, top.separator, first.width());
  const bool has_header = is_pair_header(first, request);
  if (!has_header && is_mostly_undivided(lines, top)) {
    throw Error("{}: most lines have only one column; {}", lines.name(), aligned_advice);
  }
  const Columns columns = choose_pair_columns(first.cells, columns_in_use(first, below, has_header),
                                              request, lines.place(top.ahead));
  if (!has_header && request.text.empty() && request.label.empty() &&
      may_be_unknown_header(first, below, columns)) {
    throw ColumnError(
        "{}: cannot tell whether {} is a header; if so, name the columns with `source` and "
        "`target`, and if it is the first pair, give their numbers from 1",
        lines.place(top.ahead), excerpts(first.cells));
  }
  TableLayout layout = layout_from(top, below, columns, has_header);
  layout.is_header_guessed = has_header && named_roles(first.cells, request) < 2;
  return layout;
}

}  // namespace heed::datasets::detail
