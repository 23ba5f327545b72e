#include "datasets/src/examples/number_labels.h"

#include <cmath>
#include <limits>
#include <utility>

#include <unicode/uchar.h>
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// 1,250.00 and 1.250,00 have both separators, and so only one reading.
std::string without_digit_groups(std::string_view number) {
  std::string plain(number);
  const std::size_t first = number.find_first_of(".,"), last = number.find_last_of(".,");
  if (first == number.npos || number[first] == number[last]) return plain;
  for (std::size_t at = first; at != last; at += 4) {
    if (number[at] != number[first] || number.find_first_of(".,", at + 1) != at + 4) return plain;
  }
  std::erase(plain, number[first]);
  return plain;
}

}  // namespace

bool may_separate_thousands(std::string_view number, std::size_t comma) {
  const auto high = whole_number(number.substr(0, comma).substr(number.find_first_not_of("+-")));
  return high > 0 && high < 1000 && number.size() == comma + 4;
}

PlainNumber plain_number(std::string_view label) {
  constexpr std::string_view minus_sign = "\u2212";
  PlainNumber plain;
  std::string& number = plain.text;
  for (Index begin = 0, end = 0; begin < std::ssize(label); begin = end) {
    const UChar32 character = next_character(label, end);
    const bool is_outermost = number.empty() || number == "-" || end == std::ssize(label);
    if (is_outermost && plain.currency == 0 && u_charType(character) == U_CURRENCY_SYMBOL) {
      plain.currency = character;
    } else {
      number += label.substr(begin, end - begin);
    }
  }
  number = without_digit_groups(trimmed(number));
  if (number.starts_with(minus_sign)) number.replace(0, minus_sign.size(), "-");
  return plain;
}

double NumberLabels::read(std::string_view label, const ReadLog& log, Place place) {
  const auto refuse = [&](std::string_view problem) {
    log.fail(fmt::format("the label {} {}", excerpt(label), problem), place);
  };
  PlainNumber plain = plain_number(label);
  std::string& number = plain.text;
  if (currency_ == 0) currency_ = plain.currency;
  if (plain.currency != 0 && plain.currency != currency_)
    refuse("is in another currency than those before it");
  const std::size_t at = number.find_first_of(".,");
  const char separator = at == std::string::npos ? '\0' : std::exchange(number[at], '.');
  const std::optional<double> value = real_number(number);
  if (!value)
    refuse("is not a number such as 4, -2.5 or 1e-3, with no unit or thousands separator");
  if (!(std::abs(*value) <= std::numeric_limits<float>::max())) refuse("is infinite, or too large");
  // Spreadsheets put semicolons between cells where the comma is the decimal separator.
  if (separator == ',' && decimal_separator_ != ',' && may_separate_thousands(number, at) &&
      !log.report().format.starts_with("semicolon"))
    refuse("is ambiguous; write it with a decimal point, or without a thousands separator");
  if (separator != 0 &&
      std::exchange(decimal_separator_, separator) == (separator == ',' ? '.' : ','))
    refuse("is ambiguous, since the labels have both decimal commas and points; keep to one");
  if (separator == 0) {
    has_hundreds_ = has_hundreds_ || std::abs(*value) >= 100;
  } else if ((separator == ',' && plain.currency == 0) || !may_separate_thousands(number, at)) {
    has_fractions_ = true;
  } else if (thousands_line_ == 0) {
    thousands_line_ = place.line;
  }
  return *value;
}

// A spreadsheet that puts semicolons between cells may write 980 and 1250 as 980 and 1.250. And a
// price seldom has three decimals, as £520,000 or €5.465 would.
void NumberLabels::refuse_thousands_separators(const ReadLog& log) const {
  if (thousands_line_ == 0 || has_fractions_) return;
  if (currency_ == 0 && !(has_hundreds_ && log.report().format.starts_with("semicolon"))) return;
  const bool is_comma = decimal_separator_ == ',';
  log.fail(
      fmt::format("the label is ambiguous, since its {} may separate thousands; write the labels "
                  "without {}",
                  is_comma ? "comma" : "point",
                  currency_ != 0
                      ? "thousands separators or, if those are decimals, without the currency sign"
                      : "thousands separators, or with decimal commas"),
      {thousands_line_});
}

}  // namespace heed::datasets::detail
