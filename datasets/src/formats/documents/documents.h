// Files whose records are not lines: workbooks, Parquet and whole JSON documents. Each gives its
// records as the lines of a CSV or of JSON Lines, so all else is read as it is from those.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

#include "datasets/src/formats/columns.h"
#include "datasets/src/io/line_stream.h"

namespace heed::datasets::detail {

// A sheet, or the records under a key. The only one of a file may have no name.
struct DocumentPart {
  std::string name;
  ConvertedLines lines;
  bool is_hidden = false;
};
using Document = std::vector<DocumentPart>;

// In all of these, `name` starts a message, and `max_bytes` limits what the file unpacks to.

// The sheets that are not empty.
Document read_workbook(std::string_view bytes, const std::string& name, Index max_bytes);
Document read_parquet(std::string bytes, const std::string& name, Index max_bytes);

// Rows that are lists of two values get the first names of the roles in `request`.
Document read_json_document(std::string_view text, const std::string& name,
                            const ColumnRequest& request);
// Whether `line` is a JSON object that holds many records, and is not itself one.
bool is_json_document(std::string_view line, const ColumnRequest& request);

// Fills in the next row, an array with a value for each column; false at the end.
using NextRow = std::function<bool(nlohmann::ordered_json& row)>;

// For a row of `write_workbook`: a cell that keeps its type, where a string's would be guessed.
nlohmann::ordered_json typed_cell(const std::string& text, const CellValue& value);
// `header` may be empty.
void write_workbook(const std::filesystem::path& path, const std::vector<std::string>& header,
                    const NextRow& next);
// Throws if a sheet cannot have this row, which counts from 1.
void check_sheet_row(const std::filesystem::path& path, Index row);
void write_parquet(const std::filesystem::path& path, const std::vector<std::string>& names,
                   const NextRow& next);
// Throws, naming the package, if heed was built without it.
void require_parquet(const std::string& name);

// In quotes, with JSON's escapes. Bytes that are not UTF-8 stay, for the parser to refuse.
std::string json_string(std::string_view text);
// With null for each NaN, which Python writes although JSON has none.
std::string without_nans(std::string_view json);
// What the parser objects to, without its line number or its copy of the input.
std::string json_fault(const std::exception& error);

}  // namespace heed::datasets::detail
