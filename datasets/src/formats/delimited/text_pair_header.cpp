// The header and the columns of a table of which only the pairs of texts are wanted.
#include <algorithm>

#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/formats/pair_columns.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

bool is_column_number(const std::string& request) { return whole_number(trimmed(request)) > 0; }

// The row that names both texts. A column that is given as a number must have a usual name here.
std::optional<TopRow> named_pair_header(LineStream& lines, std::string_view separators,
                                        const TextColumnRequest& request) {
  constexpr Index most_title_lines = 10;
  ColumnRequest by_name = request.columns;
  for (std::string* column : {&by_name.text, &by_name.pair.value()}) {
    if (is_column_number(*column)) column->clear();
  }
  const bool is_asked = !by_name.text.empty() || !by_name.pair->empty();
  for (const char separator : separators) {
    for (Index ahead = 0; ahead <= most_title_lines && lines.peek(ahead) != nullptr; ++ahead) {
      Row row = parse_row(lines, ahead, separator);
      if (find_text_pair(row.cells, by_name, {request.preferred, request.preferred_pair}))
        return TopRow{separator, ahead, std::move(row)};
      if (row.filled_cells() > 1 && !is_asked) break;  // It is no title, but a row of pairs.
    }
  }
  return std::nullopt;
}

// Where the request has no column: the numbers that a model trained on, or else the only two.
void fill_in_numbers(ColumnRequest& columns, const TextColumnRequest& request, Index width) {
  if (!columns.text.empty() || !columns.pair->empty()) return;
  const auto fits = [&](const std::string& column) {
    return is_column_number(column) && whole_number(trimmed(column)) <= width;
  };
  if (fits(request.preferred) && fits(request.preferred_pair)) {
    columns.text = request.preferred;
    columns.pair = request.preferred_pair;
  } else if (width == 2) {
    columns.text = "1";
    columns.pair = "2";
  }
}

}  // namespace

TableLayout find_text_pair_layout(LineStream& lines, const TextColumnRequest& request) {
  const std::string separators = possible_separators(lines);
  const bool is_table = lines.converted() != nullptr || is_surely_table(lines.name());
  LineSample arrived(lines, is_table ? 0 : sampled_lines);
  LineStream& sample = is_table ? lines : arrived.lines();

  std::optional<TopRow> top;
  if (!request.no_header) top = named_pair_header(sample, separators, request);
  const bool is_named = top.has_value();
  if (!is_named) top = first_regular_row(sample, separators, request.columns);
  // In a pipe or a plain file, commas are more likely those of sentences.
  if (!is_named && (!is_table || top->row.width() < 2) &&
      sample.peek()->find('\t') != std::string::npos)
    top = TopRow{'\t', 0, parse_row(sample, 0, '\t', std::ranges::count(*sample.peek(), '\t') + 1)};

  const Row& row = top->row;
  ColumnRequest wanted = request.columns;
  const bool is_unasked = wanted.text.empty() && wanted.pair->empty();
  if (!is_named && (row.width() < 2 || (is_unasked && !is_table && top->separator != '\t'))) {
    lines.fail(
        "this is one text, and not a pair; put a tab between the two texts, or give a table with "
        "`text_column` and `pair_column`");
  }
  if (!is_named) fill_in_numbers(wanted, request, row.width());
  const Columns columns = choose_text_pair(row.cells, wanted, lines.place(top->ahead),
                                           {request.preferred, request.preferred_pair});
  const std::vector<TopRow> below =
      sample_rows(sample, top->ahead + row.lines, top->separator, row.width());

  const bool is_numbered =
      is_column_number(*wanted.pair) && (wanted.text.empty() || is_column_number(wanted.text));
  const bool is_two_fields = !is_table && top->separator == '\t' && row.width() == 2;
  std::optional<bool> has_header = is_named || (!is_numbered && !request.no_header);
  if (!*has_header && !request.no_header && !is_two_fields)
    has_header = is_text_header(row, below, columns.text, {class_request({.text_pairs = true})});
  // Two columns such as text and label are no pair.
  if (is_unasked && !is_named && !request.no_header &&
      (has_header == true || named_roles(row.cells, class_request({})) == 2)) {
    choose_text_pair(row.cells, request.columns, lines.place(top->ahead));  // Throws.
  }
  TableLayout layout = layout_from(*top, below, columns, has_header.value_or(true));
  layout.is_header_guessed = !has_header;
  return layout;
}

}  // namespace heed::datasets::detail
