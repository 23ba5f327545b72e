#pragma once

#include "datasets/src/columns.h"
#include "datasets/src/line_stream.h"

namespace heed::datasets::detail {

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

// Works out a table from its first lines. It drops none of them but Excel's "sep=;".
TableLayout find_table_layout(LineStream& lines, const ReadOptions& options);

}  // namespace heed::datasets::detail
