// Which labels are one class, and what that is called.
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "datasets/src/examples/label_lists.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace detail {
namespace {

// Digit by digit, since a double would merge long ids. Nothing unless it is a number.
std::optional<std::string> number_key(std::string number) {
  const std::size_t comma = number.find(','), exponent = number.find('e');
  // Before three digits, a comma may separate thousands.
  if (comma != number.npos && number.size() - comma <= 3) number[comma] = '.';
  if (number.find_first_not_of("+-.e0123456789") != number.npos) return std::nullopt;
  const std::optional<double> value = real_number(number);
  if (!value) return std::nullopt;
  if (*value == 0) return "0";
  if (exponent != number.npos) {
    // Not so a code such as 2E1.
    if (number.find_first_of("+-.", 1) == number.npos) return std::nullopt;
    return fmt::format("{}", *value);
  }
  if (number.find('.') != number.npos) number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  number.erase(0, number.find_first_not_of("+-0"));
  return fmt::format("{}{}{}", *value < 0 ? "-" : "", number.starts_with('.') ? "0" : "", number);
}

}  // namespace

std::map<std::string, std::string> usual_spellings(const LabelCounts& counts,
                                                   const std::vector<std::string>& known) {
  struct Spellings {
    std::vector<std::string> known, given;
  };
  std::map<std::string, Spellings> by_key;
  for (const std::string& label : known) by_key[label_key(label)].known.push_back(label);
  for (const auto& [label, count] : counts) by_key[label_key(label)].given.push_back(label);
  std::map<std::string, std::string> usual;
  for (const auto& [key, one] : by_key) {
    const auto commonest = std::ranges::max_element(
        one.given, {}, [&](const auto& label) { return counts.at(label); });
    // A model that tells two spellings apart takes each as it is.
    for (const std::string& label : one.given)
      usual[label] = one.known.empty() ? *commonest : one.known.size() == 1 ? one.known[0] : label;
  }
  return usual;
}

}  // namespace detail

std::string label_key(std::string_view label) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* form = icu::Normalizer2::getNFKCCasefoldInstance(status);
  icu::UnicodeString folded, kept;
  if (U_SUCCESS(status)) form->normalize(icu::UnicodeString::fromUTF8(label), folded, status);
  detail::check_icu(status);
  bool is_after_space = false;
  for (int at = 0; at < folded.length(); ++at) {
    const char16_t unit = folded[at];
    const bool is_space = u_isUWhiteSpace(unit) != 0;
    // "1 2" is not 12.
    if (is_after_space && u_isdigit(unit) != 0 && u_isdigit(kept[kept.length() - 1]) != 0)
      kept.append(u' ');
    if (!is_space) kept.append(unit == u'\u2212' ? u'-' : unit);
    is_after_space = is_space;
  }
  std::string key;
  kept.toUTF8String(key);
  // Tools write a boolean in either way.
  if (key == "false" || key == "true") return key == "true" ? "1" : "0";
  return key.empty() ? std::string(label) : detail::number_key(key).value_or(key);
}

}  // namespace heed::datasets
