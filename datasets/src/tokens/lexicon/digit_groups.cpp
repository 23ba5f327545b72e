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

// The end of the numbers from `first` on that have one kind of space between them.
std::size_t end_of_numbers(const TextSpans& spans, std::size_t first, bool joins_at_plain_spaces) {
  const auto spaces = std::span(group_spaces).subspan(joins_at_plain_spaces ? 0 : 1);
  std::size_t end = first + 1;
  while (end + 1 < spans.size() &&
         leading_digits(spans[end - 1].written) == spans[end - 1].written.size() &&
         spans[end].written == spans[first + 1].written &&
         std::ranges::count(spaces, spans[end].written) > 0 &&
         leading_digits(spans[end + 1].written) > 0)
    end += 2;
  return end;
}

// Not so a telephone number, such as 08 123 456, 123 456 78 or +46 123 456.
bool are_groups(std::span<const TextSpan> run, bool follows_plus) {
  for (std::size_t i = 2; i < run.size(); i += 2) {
    if (leading_digits(run[i].written) != group_size) return false;
  }
  return is_first_group(run[0].written) &&
         (!follows_plus || run.back().written.size() > group_size);
}

}  // namespace

TextSpans with_whole_groups(TextSpans spans, bool joins_at_plain_spaces) {
  TextSpans merged;
  for (std::size_t first = 0, end = 0; first < spans.size(); first = end) {
    end = end_of_numbers(spans, first, joins_at_plain_spaces);
    const std::span run = std::span(spans).subspan(first, end - first);
    if (run.size() > 1 && are_groups(run, !merged.empty() && merged.back().first == '+')) {
      run[0].written = run[0].cased = run[0].read = written_text(run);
      merged.push_back(std::move(run[0]));
    } else {
      std::ranges::move(run, std::back_inserter(merged));
    }
  }
  return merged;
}

TextSpans with_units_apart(TextSpans spans) {
  TextSpans divided;
  for (TextSpan& span : spans) {
    const std::string& word = span.written;
    const std::size_t end = word.find_last_of(decimal_digits) + 1;
    const std::string number = word.substr(0, end), unit = word.substr(end);
    if (leading_digits(word) == 0 || leading_digits(word) == end || unit.empty() ||
        unit.find_first_of(".:/@") != unit.npos ||
        ungrouped(number, "").number.find_first_not_of("0123456789.,") != number.npos) {
      divided.push_back(std::move(span));
      continue;
    }
    divided.push_back({number, number, number, span.first, true, span.may_start_sentence});
    divided.push_back({unit, unit, unit, character_at(unit, 0), true});
  }
  return divided;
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
