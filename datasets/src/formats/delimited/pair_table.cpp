#include <algorithm>

#include "datasets/src/formats/pair_columns.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// Further down, "question,answer" is more likely a pair than a header.
constexpr Index most_title_rows = 3;

constexpr std::string_view aligned_advice =
    "a table needs a tab, comma, semicolon or | between source and target; give aligned files as "
    "SOURCES,TARGETS";

bool is_filled(const Row& row, Index column) {
  return column < row.width() && !is_blank(row.cells[column]);
}

// Any text could be a source or a target, so only names that are known make a header.
bool is_pair_header(const Row& row, const ColumnRequest& request) {
  const auto is_name = [](const std::string& asked) {
    return !asked.empty() && !whole_number(trimmed(asked));
  };
  return is_name(request.text) || is_name(request.label) || named_roles(row.cells, request) > 0 ||
         std::count_if(row.cells.begin(), row.cells.end(), is_language) >= 2;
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

void read_pair_table(LineStream& lines, const PairReadOptions& options, PairList& pairs) {
  const ColumnRequest request = pair_request(options);
  const TopRow top = find_top_row(lines, request, most_title_rows);
  const Row& first = top.row;
  if (first.width() < 2) lines.fail(fmt::format("there is only one column; {}", aligned_advice));
  const std::vector<TopRow> below =
      sample_rows(lines, top.ahead + first.lines, top.separator, first.width());
  const bool has_header = is_pair_header(first, request);
  if (!has_header && is_mostly_undivided(lines, top)) {
    throw Error("{}: most lines have only one column; {}", lines.name(), aligned_advice);
  }
  const Columns columns =
      choose_pair_columns(first.cells, columns_in_use(first, below, has_header), request,
                          fmt::format("{}, line {}", lines.name(), lines.number() + top.ahead));
  if (columns.are_by_order) pairs.assume_direction();
  TableLayout layout = layout_from(top, below, columns, has_header);
  layout.is_header_guessed = has_header && named_roles(first.cells, request) < 2;
  pairs.name_sides(column_title(layout.names, columns.text),
                   column_title(layout.names, columns.labels[0]));

  read_rows(lines, layout, pairs, [&](const Row& row) {
    const auto cell = [&](Index at) { return at < row.width() ? row.cells[at] : std::string(); };
    pairs.add(cell(columns.text), cell(columns.labels[0]), lines.number());
  });
}

}  // namespace heed::datasets::detail
