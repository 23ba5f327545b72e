// A codec's view of text: its words and characters, and the style in which it is written.
#include <heed/core/error.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <map>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/codec_table.h"

namespace heed::datasets::detail {
namespace {

// Tokenisers leave the dot on an abbreviation, so a mark need not quite always stand apart.
constexpr Index apart_for_each_joined = 20;

std::string_view first_character(std::string_view word) {
  Index end = 0;
  next_character(word, end);
  return word.substr(0, end);
}

std::string_view last_character(std::string_view word) {
  return word.substr(character_start(word, std::ssize(word) - 1));
}

bool is_punctuation_character(std::string_view character) {
  Index end = 0;
  return u_ispunct(next_character(character, end));
}

std::string in_case(std::string_view text, LetterCase letter_case) {
  if (letter_case == LetterCase::mixed) return std::string(text);
  icu::UnicodeString letters = icu::UnicodeString::fromUTF8(text);
  const icu::Locale root("");
  std::string changed;
  (letter_case == LetterCase::lower ? letters.toLower(root) : letters.toUpper(root))
      .toUTF8String(changed);
  return changed;
}

bool are_all_in(const TokenMap& words, LetterCase letter_case) {
  return std::ranges::all_of(
      words, [&](const auto& word) { return in_case(word.first, letter_case) == word.first; });
}

struct PunctuationUse {
  Index apart = 0;
  Index joined = 0;  // To the start or the end of a word.

  bool is_apart() const { return apart >= joined * apart_for_each_joined; }
};

std::map<std::string_view, PunctuationUse> punctuation_uses(const TokenMap& words) {
  std::map<std::string_view, PunctuationUse> uses;
  for (const auto& [word, count] : words) {
    for (const std::string_view edge : {first_character(word), last_character(word)}) {
      if (is_punctuation_character(edge))
        (edge == word ? uses[edge].apart : uses[edge].joined) += count;
      if (edge == word) break;
    }
  }
  return uses;
}

// Appends `word` with a space after each part. A run of one mark, as in "well...", is one part.
void append_parts(std::string_view word, const TextStyle& style, const TokenMap& whole_words,
                  std::string& text) {
  const auto can_part = [&](auto edge) {
    return !word.empty() && style.spaced_punctuation.contains(edge(word)) &&
           !whole_words.contains(word);
  };
  while (can_part(first_character)) {
    for (const std::string_view mark = first_character(word); word.starts_with(mark);
         word.remove_prefix(mark.size())) {
      text += mark;
    }
    text += ' ';
  }
  std::vector<std::string_view> endings;
  while (can_part(last_character)) {
    const std::string_view whole = word, mark = last_character(word);
    while (word.ends_with(mark)) word.remove_suffix(mark.size());
    endings.push_back(whole.substr(word.size()));
  }
  if (!word.empty()) endings.push_back(word);
  std::for_each(endings.rbegin(), endings.rend(),
                [&](std::string_view part) { text.append(part) += ' '; });
}

}  // namespace

void for_each_word(std::string_view text, const TextStyle& style, WordVisitor visit) {
  std::string gap;
  Index first = 0;
  bool follows_word = false;
  const auto end_word = [&](Index end) {
    if (first == end) return;
    visit(!follows_word      ? ""
          : style.keeps_gaps ? gap.c_str()
                             : " ",
          text.substr(first, end - first));
    follows_word = true;
    gap.clear();
  };
  for (Index end = 0; end < std::ssize(text);) {
    const Index begin = end;
    const UChar32 character = next_character(text, end);
    if (character < 0) throw Error("Codec: invalid UTF-8 at byte {}", begin);
    if (!u_isUWhiteSpace(character)) continue;
    const bool is_space = u_charType(character) == U_SPACE_SEPARATOR;
    if (style.keeps_spaces && is_space && character != ' ') continue;
    end_word(begin);
    if (!text.substr(begin).starts_with("\r\n"))
      gap += is_space ? ' ' : character == '\t' ? '\t' : '\n';
    first = end;
  }
  end_word(std::ssize(text));
}

std::string respaced(std::string_view text, const TextStyle& style) {
  std::string spaced;
  for_each_word(text, style, [&](std::string_view gap, std::string_view word) {
    spaced.append(gap).append(word);
  });
  return is_ascii(spaced) ? spaced : composed(spaced);
}

void for_each_character(std::string_view text, TextVisitor visit) {
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    visit(character);
    text.remove_prefix(character.size());
  }
}

TextStyle style_of(const TokenMap& words, TextStyle style) {
  // Figures and Chinese are in both cases, and say nothing.
  if (const bool is_lower = are_all_in(words, LetterCase::lower);
      is_lower != are_all_in(words, LetterCase::upper)) {
    style.letter_case = is_lower ? LetterCase::lower : LetterCase::upper;
  }
  for (const auto& [mark, use] : punctuation_uses(words)) {
    if (use.is_apart()) style.spaced_punctuation.emplace(mark);
  }
  return style;
}

TextStyle shared_style(TextStyle style, const TokenMap& words) {
  if (!are_all_in(words, style.letter_case)) style.letter_case = LetterCase::mixed;
  for (const auto& [mark, use] : punctuation_uses(words)) {
    if (!use.is_apart()) style.spaced_punctuation.erase(std::string(mark));
  }
  return style;
}

std::string in_style(std::string_view text, const TextStyle& style, const TokenMap& whole_words) {
  std::string parted;
  for_each_word(in_case(respaced(text, style), style.letter_case), style,
                [&](std::string_view gap, std::string_view word) {
                  if (!gap.empty()) parted.replace(parted.size() - 1, 1, gap);
                  append_parts(word, style, whole_words, parted);
                });
  return respaced(parted, style);
}

}  // namespace heed::datasets::detail
