#pragma once

#include <span>

#include "datasets/src/examples/labelled_list.h"
#include "datasets/src/formats/columns.h"
#include "datasets/src/io/line_stream.h"

namespace heed::datasets::detail {

// Turns the label columns of a record into labels.
class LabelCells {
 public:
  // Also notes the chosen columns in the report of `examples`.
  LabelCells(const std::vector<std::string>& names, const Columns& columns, bool multi_label,
             ExampleList& examples);

  // `cells` has one for each label column, null where the record lacks it. The record is the first
  // of `lines`.
  Labels operator()(std::span<const std::string* const> cells, const LineStream& lines) const;

 private:
  std::vector<std::string> names_;
  bool multi_label_;
};

}  // namespace heed::datasets::detail
