#include <fmt/ranges.h>

#include <algorithm>

#include "datasets/src/formats/delimited/header.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::vector<std::string> name_keys_of(const std::vector<std::string>& cells) {
  std::vector<std::string> keys(cells.size());
  std::transform(cells.begin(), cells.end(), keys.begin(), name_key);
  while (!keys.empty() && keys.back().empty()) keys.pop_back();
  return keys;
}

// The apostrophe that a RowWriter puts before what a spreadsheet would compute.
bool has_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && trimmed(cell.substr(1)).find_first_of("=+-@") == 0;
}

// Qualtrics puts the questions under the header and, in a CSV file, a row of their ids.
bool is_survey_header(const Row& row, const TableLayout& layout, LineStream& lines,
                      Index rows_before) {
  const auto has_id = [](std::string_view text) {
    return text.starts_with(R"({"ImportId":)") || text.starts_with(R"("{""ImportId"":)");
  };
  if (!layout.has_header || rows_before > 1) return false;
  if (std::ranges::any_of(row.cells, has_id)) return true;
  const auto* const next = lines.peek(row.lines);
  return rows_before == 0 && ((next != nullptr && has_id(*next)) ||
                              (layout.names[0] == "StartDate" && row.cells[0] == "Start Date"));
}

std::string separator_name(char separator) {
  switch (separator) {
    case ',': return "comma";
    case ';': return "semicolon";
    case '\t': return "tab";
    case '|': return "pipe";
    default: return excerpt({&separator, 1});
  }
}

}  // namespace

RowChecker::RowChecker(const TableLayout& layout)
    : layout_(layout), keys_(name_keys_of(layout.names)) {
  for (const std::string& name : layout.names) {
    longest_name_ = std::max(longest_name_, name.size());
    has_answers_ = has_answers_ || is_answer_column(name);
  }
}

Row RowChecker::parse(LineStream& lines) {
  Row row = parse_cells(lines);
  for (std::string& cell : row.cells) {
    if (has_answers_ && lines.converted() == nullptr && has_formula_guard(cell)) cell.erase(0, 1);
  }
  return row;
}

// Pairs between tabs and without a header may have further fields in some rows, as the STS
// Benchmark has. A width that only one row has is more likely a tab inside a text.
Row RowChecker::parse_cells(LineStream& lines) {
  Row row = parse_row(lines, 0, layout_.separator, layout_.width);
  if (layout_.has_header || layout_.separator != '\t' || layout_.columns.pair < 0) return row;
  const auto fields = [&](Index ahead) { return std::ranges::count(*lines.peek(ahead), '\t') + 1; };
  const Index width = fields(0);
  if (row.width() == layout_.width || width == layout_.width) return row;
  // Beside the texts alone, a further field can only come from a tab inside one.
  if (width > layout_.width && layout_.width > 2) {
    for (Index ahead = 1;
         !other_widths_.contains(width) && ahead < sampled_lines && lines.peek(ahead) != nullptr;
         ++ahead) {
      if (fields(ahead) == width) other_widths_.insert(width);
    }
  }
  const bool is_narrower_row =
      width < layout_.width && width > std::max(layout_.columns.text, layout_.columns.pair);
  return is_narrower_row || other_widths_.contains(width) ? parse_row(lines, 0, '\t', width) : row;
}

bool RowChecker::is_header(const Row& row, const LineStream& lines) const {
  const auto is_long = [&](const auto& cell) { return trimmed(cell).size() > 2 * longest_name_; };
  if (keys_.empty() || std::any_of(row.cells.begin(), row.cells.end(), is_long)) return false;
  const std::vector<std::string> keys = name_keys_of(row.cells);
  if (keys == keys_) return true;
  if (std::is_permutation(keys.begin(), keys.end(), keys_.begin(), keys_.end())) {
    lines.fail("the header comes again with its columns in another order");
  }
  return false;
}

// Even a blank cell too many is an error: the cells before it may all have moved along by one.
void RowChecker::check_width(const Row& row, const LineStream& lines) const {
  const Index named = std::ssize(layout_.names);
  if (row.width() <= named || other_widths_.contains(row.width())) return;
  if (row.width() <= layout_.width &&
      std::all_of(row.cells.begin() + named, row.cells.end(), is_blank)) {
    return;
  }
  lines.fail(fmt::format("{} fields, but {} {}; a cell that holds a {} must be in double quotes",
                         row.width(), layout_.has_header ? "the header has" : "other rows have",
                         named, separator_name(layout_.separator)));
}

void read_table(LineStream& lines, RecordSink& sink) {
  const TableLayout layout = sink.find_layout(lines);
  sink.start(layout.names, layout.columns);
  std::string& format = sink.report().format;
  if (lines.converted() == nullptr)
    format = fmt::format("{}-separated table", separator_name(layout.separator));
  if (!layout.has_header) format += " without a header";
  for (Index i = 0; i < layout.title_lines; ++i, lines.drop()) {
    sink.skip(is_blank(*lines.peek()) ? "empty row" : "above the header", {lines.number()});
  }
  if (layout.is_header_guessed) sink.skip("taken for a header", {lines.number()});
  lines.drop(layout.header_lines);

  RowChecker checker(layout);
  std::string joined;
  for (Index rows = 0; next_record(lines, sink); ++rows) {
    const Row row = checker.parse(lines);
    if (!row.fault.empty()) lines.fail(row.fault);
    if (row.filled_cells() == 0) {
      sink.skip("empty row", {lines.number()});
    } else if (checker.is_header(row, lines)) {
      sink.skip("repeated header", {lines.number()});
    } else if (!sink.takes_rows_as_given() && is_survey_header(row, layout, lines, rows)) {
      sink.skip("below the header", {lines.number()});
    } else {
      checker.check_width(row, lines);
      const auto cell = [&](Index at) {
        return at >= 0 && at < row.width() ? &row.cells[at] : nullptr;
      };
      Record record{lines.number()};
      record.text = text_of(layout.columns, cell, joined);
      if (const std::string* pair = cell(layout.columns.pair)) record.pair = *pair;
      for (const Index at : layout.columns.labels) record.labels.push_back(cell(at));
      mark_total(record, row.cells, lines, row.lines);
      sink.add(record);
    }
    lines.drop(row.lines);
  }
  if (!checker.other_widths().empty())
    format += fmt::format(" ({} or {} fields a row)", layout.width,
                          fmt::join(checker.other_widths(), " or "));
}

}  // namespace heed::datasets::detail
