#include <algorithm>

#include "datasets/src/examples/label_cells.h"
#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/formats/delimited/row_parser.h"
#include "datasets/src/formats/delimited/table_rows.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

void read_rows(LineStream& lines, const TableLayout& layout, SourceTally& examples,
               kernels::FunctionRef<void(const Row&)> take) {
  examples.report().format = fmt::format("{}-separated table{}", separator_name(layout.separator),
                                         layout.has_header ? "" : " without a header");
  for (Index i = 0; i < layout.title_lines; ++i, lines.drop()) {
    examples.skip(is_blank(*lines.peek()) ? "empty row" : "above the header", {lines.number()});
  }
  if (layout.is_header_guessed) examples.skip("taken for a header", {lines.number()});
  lines.drop(layout.header_lines);

  const RowChecker checker(layout);
  while (lines.peek() != nullptr) {
    const Row row = parse_row(lines, 0, layout.separator, layout.width);
    if (!row.fault.empty()) lines.fail(row.fault);
    if (row.filled_cells() == 0) {
      examples.skip("empty row", {lines.number()});
    } else if (checker.is_header(row, lines)) {
      examples.skip("repeated header", {lines.number()});
    } else {
      checker.check_width(row, lines);
      take(row);
    }
    lines.drop(row.lines);
  }
}

void read_table(LineStream& lines, const TextReadOptions& options, ExampleList& examples) {
  const TableLayout layout = find_table_layout(lines, options);
  const LabelCells labels_in(layout.names, layout.columns, options.multi_label, examples);
  std::vector<const std::string*> label_cells(layout.columns.labels.size());
  read_rows(lines, layout, examples, [&](const Row& row) {
    const auto cell = [&](Index at) { return at < row.width() ? &row.cells[at] : nullptr; };
    std::transform(layout.columns.labels.begin(), layout.columns.labels.end(), label_cells.begin(),
                   cell);
    const std::string* text = cell(layout.columns.text);
    examples.add(text == nullptr ? std::string_view() : *text, labels_in(label_cells, lines),
                 {lines.number()});
  });
}

}  // namespace heed::datasets::detail
