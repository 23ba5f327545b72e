// Numbers whose digits are grouped in threes, as in 1,330.60 and 1 330,60.
#pragma once

#include "datasets/src/tokens/lexicon/spans.h"

namespace heed::datasets::detail {

// Makes one span of a number whose groups have no-break or thin spaces between them. A plain space
// may as well be between two numbers, so it joins only if asked.
TextSpans with_whole_groups(TextSpans spans, bool joins_at_plain_spaces);

// Divides a number that has a separator from the letters after it, as in 49,50zł.
TextSpans with_units_apart(TextSpans spans);

struct UngroupedNumber {
  std::string number;
  std::string separator = {};  // That was between its groups. Empty if it had none.

  bool had_spaces() const { return !separator.empty() && separator != "," && separator != "."; }
};
// The groups may be separated by spaces, or by one of the characters in `marks`.
UngroupedNumber ungrouped(const std::string& word, std::string_view marks);
// Puts `separator` between the groups of the first digits in `number`.
std::string grouped_by(const std::string& number, const std::string& separator);

}  // namespace heed::datasets::detail
