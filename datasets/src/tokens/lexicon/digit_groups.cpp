#include "datasets/src/tokens/lexicon/digit_groups.h"

#include <array>

namespace heed::datasets::detail {
namespace {

constexpr std::size_t group_size = 3;
constexpr std::string_view decimal_digits = "0123456789";
constexpr std::array<std::string_view, 4> group_spaces{" ", "\u00a0", "\u2009", "\u202f"};

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of(decimal_digits), text.size());
}

bool is_first_group(std::string_view text) {
  return leading_digits(text) > 0 && leading_digits(text) <= group_size && text[0] != '0';
}

}  // namespace

TextSpans with_whole_groups(TextSpans spans, bool joins_at_plain_spaces) {
  TextSpans merged;
  bool is_open = false;  // The last span but for spaces is digits that another group may follow.
  for (TextSpan& span : spans) {
    const std::size_t digits = leading_digits(span.written);
    const bool follows_gap = is_open && digits == group_size &&
                             !merged[merged.size() - 1].is_word &&
                             merged[merged.size() - 2].is_word &&
                             std::count(group_spaces.begin() + (joins_at_plain_spaces ? 0 : 1),
                                        group_spaces.end(), merged.back().written) > 0;
    if (!span.is_space())
      is_open = digits == span.written.size() && (follows_gap || is_first_group(span.written));
    if (!follows_gap) {
      merged.push_back(std::move(span));
      continue;
    }
    const std::string added = merged.back().written + span.written;
    merged.pop_back();
    for (std::string* text : {&merged.back().written, &merged.back().cased, &merged.back().read})
      *text += added;
  }
  return merged;
}

UngroupedNumber ungrouped(const std::string& word, std::string_view marks) {
  const std::size_t first = std::min(word.find_first_of(decimal_digits), word.size());
  std::string_view rest = std::string_view(word).substr(first);
  if (!is_first_group(rest) || word.find_first_not_of("-−") != first) return {word};
  UngroupedNumber plain{word.substr(0, first + leading_digits(rest))};
  rest.remove_prefix(leading_digits(rest));
  for (;;) {
    const std::string_view gap = rest.substr(0, rest.find_first_of(decimal_digits));
    const bool separates = plain.separator.empty()
                               ? std::ranges::count(group_spaces, gap) > 0 ||
                                     (gap.size() == 1 && marks.find(gap) != marks.npos)
                               : gap == plain.separator;
    if (!separates || leading_digits(rest.substr(gap.size())) != group_size) break;
    plain.separator = gap;
    plain.number += rest.substr(gap.size(), group_size);
    rest.remove_prefix(gap.size() + group_size);
  }
  plain.number += rest;
  return plain;
}

std::string grouped_by(const std::string& number, const std::string& separator) {
  const std::size_t first = std::min(number.find_first_of(decimal_digits), number.size());
  const std::size_t end = first + leading_digits(std::string_view(number).substr(first));
  std::string grouped;
  for (std::size_t at = 0; at < end; ++at) {
    if (at > first && (end - at) % group_size == 0) grouped += separator;
    grouped += number[at];
  }
  return grouped + number.substr(end);
}

}  // namespace heed::datasets::detail
