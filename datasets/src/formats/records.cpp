#include "datasets/src/formats/records.h"

#include <algorithm>

#include "datasets/src/io/archive_reader.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

std::string place_name(Place place) {
  return place.line > 0 ? fmt::format("line {}", place.line) : printable(place.file);
}

constexpr Format formats[] = {
    {RowFormat::json_lines, looks_like_json_lines, read_json_lines},
    {RowFormat::lines, looks_like_fasttext, read_fasttext},
    {RowFormat::table, [](LineStream&) { return true; }, read_table},
};

}  // namespace

ReadLog::ReadLog(const std::string& name) : report_{.name = printable(name)} {}

void ReadLog::skip(std::string_view reason, Place place) {
  for (Skipped& skipped : report_.skipped) {
    if (skipped.reason != reason) continue;
    ++skipped.count;
    return;
  }
  report_.skipped.push_back({std::string(reason), 1, place_name(place)});
}

void ReadLog::fail(std::string_view cause, Place place) const {
  throw Error("{}, {}: {}", report_.name, place_name(place), cause);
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
  return *std::ranges::find_if(formats, [&](const Format& format) {
    return (format.rows != RowFormat::lines || kind == DataKind::labelled) && format.matches(lines);
  });
}

bool next_record(LineStream& lines, ReadLog& log) {
  for (; lines.peek() != nullptr && is_blank(*lines.peek()); lines.drop())
    log.skip("empty row", {lines.number()});
  return lines.peek() != nullptr;
}

void open_records(ByteStream& bytes, Index max_bytes, const std::string& encoding, ReadLog& log,
                  kernels::FunctionRef<void(LineStream&)> read) {
  InflatedStream inflated(bytes, max_bytes);
  refuse_binary_formats(inflated);
  if (is_archive(bytes.name(), inflated)) {
    throw Error("{}: an archive is read only by its own path, not inside a folder or an archive",
                bytes.name());
  }
  LineStream lines(inflated, encoding);
  // The bytes come first, because an array is often one line that is over the limit.
  if (opens_json(inflated.peek(64).substr(0, 64), '[', "{") ||
      (lines.peek() != nullptr && opens_json(*lines.peek(), '[', "{"))) {
    lines.fail(json_array_message);
  }
  if (!next_record(lines, log)) throw Error("{}: the file is empty", lines.name());
  if (lines.peek()->find('\0') != std::string::npos) lines.fail(nul_message);
  read(lines);
}

}  // namespace heed::datasets::detail
