#pragma once

#include <string>
#include <vector>

#include "datasets/src/io/line_stream.h"

namespace heed::datasets::detail {

struct Row {
  std::vector<std::string> cells = {};
  Index lines = 1;         // How many it takes up.
  std::string fault = {};  // Why its quotes cannot be read, if they cannot.

  Index width() const { return std::ssize(cells); }
  Index filled_cells() const;
};

// The row of a delimited table that starts `ahead` lines on, where there must be a line. The
// table's `width`, if it is known, helps to tell what a quote means between tabs.
Row parse_row(LineStream& lines, Index ahead, char separator, Index width = 0);

}  // namespace heed::datasets::detail
