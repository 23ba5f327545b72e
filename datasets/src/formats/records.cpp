#include "datasets/src/formats/records.h"

#include <algorithm>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

bool is_total_word(std::string_view cell) {
  constexpr std::size_t longest = 40;
  if (cell.size() > longest) return false;
  std::string key = name_key(cell);
  std::erase_if(key, [](char c) { return c >= '0' && c <= '9'; });  // As in "Total: 500".
  return is_one_of(key,
                   "total totals grandtotal subtotal totalrows totalcount totalresult sum count "
                   "average mean gesamt gesamtergebnis summe totalgénéral totalgeneral totale "
                   "totaal итого всего 合计 总计 合計 總計 総計 합계");
}

constexpr Format formats[] = {
    {RowFormat::json_lines, looks_like_json_lines, read_json_lines},
    {RowFormat::lines, looks_like_fasttext, read_fasttext},
    {RowFormat::table, [](LineStream&) { return true; }, read_table},
};

}  // namespace

ReadLog::ReadLog(const std::string& name, std::string_view unit)
    : report_{.name = printable(name)}, unit_(unit) {}

void ReadLog::begin(const RecordTable& table) {
  LineStream& lines = table.lines;
  report_.name = printable(lines.name());
  unit_ = lines.unit();
  if (lines.converted() != nullptr) report_.format = lines.converted()->format;
  for (const std::string& part : table.left_out)
    skip(unit_ == "row" ? "other sheet" : "other key", {.file = part});
  if (!next_record(lines, *this)) throw Error("{}: the file is empty", lines.name());
  if (lines.converted() == nullptr && lines.peek()->find('\0') != std::string::npos)
    lines.fail(nul_message);
}

std::string ReadLog::name_of(Place place) const {
  return place.line > 0 ? fmt::format("{} {}", unit_, place.line) : printable(place.file);
}

void ReadLog::skip(std::string_view reason, Place place) {
  for (Skipped& skipped : report_.skipped) {
    if (skipped.reason != reason) continue;
    ++skipped.count;
    return;
  }
  report_.skipped.push_back({std::string(reason), 1, name_of(place)});
}

void ReadLog::fail(std::string_view cause, Place place) const {
  throw Error("{}, {}: {}", report_.name, name_of(place), cause);
}

void ReadLog::check_not_empty(std::string_view first, std::string_view second) const {
  if (report_.examples > 0) return;
  std::string reasons;
  for (const Skipped& skipped : report_.skipped) {
    reasons += fmt::format("{} {} ({}, first at {})", reasons.empty() ? "skipped:" : ",",
                           skipped.reason, skipped.count, skipped.first);
  }
  if (!reasons.empty() && !report_.label_column.empty()) {
    reasons += fmt::format("; the {} column is {} and the {} column {}", first,
                           excerpt(report_.text_column), second, excerpt(report_.label_column));
  }
  throw Error("{}: no examples; {}", report_.name,
              reasons.empty() ? "there is a header and no row below it" : reasons);
}

const Format& find_format(LineStream& lines, DataKind kind) {
  if (lines.converted() != nullptr) return formats[lines.converted()->is_table ? 2 : 0];
  return *std::ranges::find_if(formats, [&](const Format& format) {
    return (format.rows != RowFormat::lines || kind == DataKind::labelled) && format.matches(lines);
  });
}

bool next_record(LineStream& lines, ReadLog& log) {
  for (; const std::string* line = lines.peek(); lines.drop()) {
    if (!is_blank(*line) && !is_fence(*line)) return true;
    log.skip(is_blank(*line) ? "empty row" : "Markdown fence", {lines.number()});
  }
  return false;
}

bool is_figure(std::string_view cell) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_letter = [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; };
  cell = trimmed(cell);
  if (cell.starts_with('=') || real_number(cell)) return true;
  constexpr std::size_t longest = 30;
  return cell.size() <= longest && std::ranges::none_of(cell, is_letter) &&
         std::ranges::any_of(cell, is_digit) && is_ascii(name_key(cell));
}

void mark_total(Record& record, std::span<const std::string> cells, LineStream& lines,
                Index taken) {
  const auto first = std::ranges::find_if_not(cells, is_blank);
  const auto is_figure_or_blank = [](const auto& cell) {
    return is_blank(cell) || is_figure(cell);
  };
  record.may_be_total = first != cells.end() && is_total_word(*first) &&
                        std::all_of(first + 1, cells.end(), is_figure_or_blank);
  if (!record.may_be_total) return;
  const auto is_filler = [](const std::string& line) {
    return line.find_first_not_of(" \t,;|") == line.npos || is_fence(line);
  };
  while (lines.peek(taken) != nullptr && is_filler(*lines.peek(taken))) ++taken;
  record.is_last = lines.peek(taken) == nullptr;
}

}  // namespace heed::datasets::detail
