#pragma once

#include <heed/datasets/text_dataset.h>

#include <string>
#include <string_view>

namespace heed::datasets::detail {

// Where a record is in its source: on a line, or else in a file.
struct Place {
  Index line = 0;
  std::string_view file = {};
};

// Keeps the report of one source while it is read.
class SourceTally {
 public:
  explicit SourceTally(const std::string& name);

  ReadReport& report() { return report_; }
  const ReadReport& report() const { return report_; }

  void skip(std::string_view reason, Place place);
  [[noreturn]] void fail(std::string_view cause, Place place) const;
  // Throws, saying what was skipped, if there is no example. It takes the two columns' roles.
  void check_not_empty(std::string_view first, std::string_view second) const;

 private:
  ReadReport report_;
};

}  // namespace heed::datasets::detail
