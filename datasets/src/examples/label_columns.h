// The columns that a table has its labels in. Of several, either each is a class and holds flags,
// or all hold labels.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "datasets/src/formats/records.h"

namespace heed::datasets::detail {

class LabelColumns {
 public:
  using LabelSets = std::vector<std::vector<std::string>>;

  LabelColumns() = default;
  explicit LabelColumns(std::vector<std::string> names);

  const std::vector<std::string>& names() const { return names_; }
  bool are_classes() const { return hold_ == Cells::flags; }

  // These are for a record with several cells.
  std::vector<std::string> labels_in(const Record& record, const ReadLog& log) const;
  bool has_cell_that_is_no_flag(const Record& record) const;

  // Columns such as q1 and q2 are read as labels, and become classes if every cell is a flag.
  // `weigh` takes each example with its different labels. `settle` then gives the examples' classes
  // if the columns have become those, and throws if they hold both flags and labels.
  void weigh(const Record& record, std::vector<std::string> labels);
  std::optional<LabelSets> settle(const ReadLog& log);

 private:
  enum class Cells { unknown, flags, labels };

  std::vector<std::string> names_;
  Cells hold_ = Cells::unknown;  // If there are several.
  LabelSets flag_sets_;          // Each example's, while all cells are flags.
  Index rows_ = 0, repeating_rows_ = 0, flags_ = 0, others_ = 0;
  std::string first_other_;  // What is wrong with that cell as a flag.
  Index first_other_line_ = 0;
};

}  // namespace heed::datasets::detail
