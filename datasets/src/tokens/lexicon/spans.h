// A text as its words and the characters between them, with nothing left out.
#pragma once

#include <set>
#include <span>

#include "datasets/src/tokens/folding.h"

namespace heed::datasets::detail {

struct TextSpan {
  std::string written;
  std::string cased;  // After truecasing.
  std::string read;   // As a network will get it.
  UChar32 first;
  // Letters and digits of a spaced script, or a whole number, code or address. Otherwise it is one
  // character, or a placeholder.
  bool is_word;
  bool may_start_sentence = false;
  bool is_unknown = false;
  bool is_placeholder = false;
  bool hides_prefix = false;  // A number whose sign or leading point is not read.

  bool is_space() const { return u_isUWhiteSpace(first); }
  // A tab or a line break.
  bool is_break() const { return is_space() && u_charType(first) != U_SPACE_SEPARATOR; }
};
using TextSpans = std::vector<TextSpan>;

// In NFC. Throws if it is not UTF-8.
TextSpans spans_of(std::string_view text, bool finds_placeholders = false);
// The stretches between white space, each as its first span and the one after its last.
std::vector<std::pair<std::size_t, std::size_t>> stretches_of(const TextSpans& spans);
std::string written_text(std::span<const TextSpan> spans);

// All spellings of a word have one key.
std::string word_key(std::string_view word);
// Its digits, in ASCII.
std::string digits_of(std::string_view word);
inline bool has_digit(const TextSpan& span) { return !digits_of(span.written).empty(); }
// How many of the spans before the number at `at` are its minus sign and leading point.
std::size_t number_prefix_length(std::span<const TextSpan> spans, std::size_t at);
// Its last '.' or ',', or 0.
inline char last_separator(std::string_view number) {
  const std::size_t at = number.find_last_of(".,");
  return at == number.npos ? '\0' : number[at];
}
// That separator if it can only be a decimal one, as in 4,99 but not in 4,990; or else 0.
inline char sure_decimal_separator(std::string_view number) {
  return number.size() - number.find_last_of(".,") == 4 ? '\0' : last_separator(number);
}
// As in 1,234.5 and 1.234,5. Anything but such a number stays as it is.
std::string with_swapped_separators(std::string word);

// Of a word or a line. "iPhone" is mixed, and "42" has none.
enum class Casing { lower, title, upper, mixed, none };
Casing casing_of(std::string_view word);
Casing casing_of(const TextSpans& line);
std::string with_casing(std::string_view word, Casing casing);
// Like `with_casing` for each word, but `none` changes nothing, and `title` keeps "McCoy".
std::string recased_words(std::string_view words, Casing casing, bool recases_capitals);
std::string with_capital(std::string_view word);

// The key under which a word before a full stop may be an abbreviation. All ordinals share one.
std::string abbreviation_key(std::string_view word);
inline constexpr std::string_view ordinal_key = "0";

// The position after each sentence and its white space. The last is the end.
std::vector<std::size_t> sentence_breaks(const TextSpans& line,
                                         const std::set<std::string>& abbreviations);

}  // namespace heed::datasets::detail
