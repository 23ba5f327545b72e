#pragma once

#include "datasets/src/formats/delimited/header.h"

namespace heed::datasets::detail {

// Holds the rows of a table against its header. A row is the first of `lines`.
class RowChecker {
 public:
  explicit RowChecker(const TableLayout& layout);

  // The header comes again where files were joined. In another order, it is an error.
  bool is_header(const Row& row, const LineStream& lines) const;
  // Throws if the row has too many cells.
  void check_width(const Row& row, const LineStream& lines) const;

 private:
  TableLayout layout_;
  std::vector<std::string> keys_;
  std::size_t longest_name_ = 0;
};

}  // namespace heed::datasets::detail
