// Numeric labels, as spreadsheets in any locale write them.
#pragma once

#include <unicode/umachine.h>

#include "datasets/src/formats/records.h"

namespace heed::datasets::detail {

// As in 1,234 but not in 0,125 or 3,5.
bool may_separate_thousands(std::string_view number, std::size_t comma);

struct PlainNumber {
  std::string text = {};  // Without the currency's sign, or digit groups that are sure to be such.
  UChar32 currency = 0;
};
PlainNumber plain_number(std::string_view label);

// Reads one source's numbers, and refuses those that the others make ambiguous.
class NumberLabels {
 public:
  double read(std::string_view label, const ReadLog& log, Place place);
  // Call it after the last.
  void refuse_thousands_separators(const ReadLog& log) const;

 private:
  // Of the numbers so far, once one has had any.
  UChar32 currency_ = 0;
  char decimal_separator_ = 0;
  Index thousands_line_ = 0;    // Of the first number such as 1.250.
  bool has_hundreds_ = false;   // Some whole number has three digits or more.
  bool has_fractions_ = false;  // Some separator can only be a decimal one.
};

}  // namespace heed::datasets::detail
