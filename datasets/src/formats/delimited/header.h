#pragma once

#include <optional>
#include <set>

#include "datasets/src/formats/columns.h"
#include "datasets/src/formats/delimited/row_parser.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/line_stream.h"

namespace heed::datasets::detail {

// Of two that fit equally well the earlier wins, so the rarest in prose come first.
inline constexpr std::string_view table_separators = "\t|;,";

inline constexpr std::string_view aligned_advice =
    "a table needs a tab, comma, semicolon or | between source and target; give aligned files as "
    "SOURCES,TARGETS";

struct TableLayout {
  char separator = ',';
  bool has_header = true;
  bool is_header_guessed = false;       // It could have been an example.
  Index title_lines = 0;                // Above the header.
  Index header_lines = 0;               // More than one where a name holds a line break.
  std::vector<std::string> names = {};  // Blank without a header.
  Index width = 0;                      // More than the names where every row ends in a separator.
  Columns columns = {};
};

// A row that may start the table.
struct TopRow {
  char separator = ',';
  Index ahead = 0;
  Row row = {};
};

// The separator that Excel's line "sep=;" names, if `line` is one.
std::optional<char> separator_hint(std::string line);
// `table_separators`, or that of such a line, which it drops.
std::string possible_separators(LineStream& lines);
// The first row of the commonest width, under the separator that gives the most rows of one width.
TopRow first_regular_row(LineStream& lines, std::string_view separators,
                         const ColumnRequest& request);
// The row that names both columns, unless it has more full rows above it than a title would; or
// else the first regular row below any title. It drops no line but Excel's "sep=;".
TopRow find_top_row(LineStream& lines, const ColumnRequest& request, Index most_rows_above);
// The first rows from `ahead` on that have two cells or more filled.
std::vector<TopRow> sample_rows(LineStream& lines, Index ahead, char separator, Index width = 0,
                                Index most_lines = sampled_lines);
TableLayout layout_from(const TopRow& top, const std::vector<TopRow>& below, const Columns& columns,
                        bool has_header);

// These work out a table, of labelled texts or of pairs, from its first lines.
TableLayout find_table_layout(LineStream& lines, const TextReadOptions& options);
TableLayout find_pair_layout(LineStream& lines, const ColumnRequest& request);

// Tables of which only the texts are wanted, and how to tell them from plain lines.

struct TextColumnRequest {
  ColumnRequest columns;       // Its labels' names only help to know a header.
  std::string preferred = {};  // Outranks the usual names, where `columns.text` is empty.
  bool no_header = false;
  std::string preferred_pair = {};  // As `preferred`, for the second text of a pair.
};

// The columns that answer the request equally well.
std::vector<Index> text_candidates(const std::vector<std::string>& names,
                                   const TextColumnRequest& request);
// Throws, listing `names`, unless there is one, and also if they are only some of a preferred list.
// `where` starts the message.
Columns choose_text_columns(const std::vector<std::string>& names, const TextColumnRequest& request,
                            const std::string& where);

enum class LayoutGuess { lines, table, unclear };

// By the lines that have come, of which the first is not blank.
LayoutGuess guess_layout(LineStream& lines, const TextColumnRequest& request);

// Where the column is a number and the first row could be either, `is_header_guessed` is set.
TableLayout find_text_layout(LineStream& lines, const TextColumnRequest& request);
// For such a column: whether `row` is a header, or nothing if it could be either.
std::optional<bool> is_text_header(const Row& row, const std::vector<TopRow>& below, Index text,
                                   const TextColumnRequest& request);
// The same as `find_text_layout`, for two texts a row. It does not wait for a pipe's second row.
TableLayout find_text_pair_layout(LineStream& lines, const TextColumnRequest& request);

// Holds the rows of a table against its header. A row is the first of `lines`.
class RowChecker {
 public:
  explicit RowChecker(const TableLayout& layout);

  // The first of `lines`, which it does not drop.
  Row parse(LineStream& lines);
  // The header comes again where files were joined. In another order, it is an error.
  bool is_header(const Row& row, const LineStream& lines) const;
  // Throws if the row has too many cells.
  void check_width(const Row& row, const LineStream& lines) const;
  // The greater widths that rows have been allowed.
  const std::set<Index>& other_widths() const { return other_widths_; }

 private:
  Row parse_cells(LineStream& lines);

  TableLayout layout_;
  std::vector<std::string> keys_;
  std::size_t longest_name_ = 0;
  std::set<Index> other_widths_;
  bool has_answers_ = false;  // As the output of a RowWriter has.
};

}  // namespace heed::datasets::detail
