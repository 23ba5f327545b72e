// A file of records in any format and any compression, opened as lines.
#pragma once

#include <deque>

#include "datasets/src/formats/documents/documents.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/file_stream.h"

namespace heed::datasets::detail {

// All of a file, or one of its sheets or keys.
struct RecordTable {
  LineStream& lines;
  Split split = Split::none;
  std::string part = {};
  std::vector<std::string> left_out = {};  // The file's other parts. Only the first table has them.
};

class RecordFile {
 public:
  // `request` tells the sheet with the data from others, and so does a `preferred_text` column. It
  // waits for no more than a line of a pipe, unless the format needs all of it.
  RecordFile(ByteStream& bytes, Index max_bytes, const std::string& encoding,
             const ColumnRequest& request, const std::string& preferred_text = {});

  // One, or else one for each split that the file names, in the order train, validation, test.
  const std::vector<RecordTable>& tables() const { return tables_; }
  // Those of `tables` that give `split`, or all for none.
  std::vector<RecordTable> tables_for(Split split) const;
  // Throws, saying how to choose, if there are several.
  const RecordTable& only_table() const;

 private:
  std::optional<Document> read_document(Index max_bytes, const ColumnRequest& request);
  void choose_tables(Document document, const ColumnRequest& request,
                     const std::string& preferred_text);
  [[noreturn]] void throw_choice(std::string_view problem, std::size_t example = 0) const;

  InflatedStream bytes_;
  LineStream text_;
  std::vector<std::string> part_names_;
  std::deque<LineStream> parts_;
  std::vector<RecordTable> tables_;
};

}  // namespace heed::datasets::detail
