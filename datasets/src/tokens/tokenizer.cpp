// A text is first folded and then split, so that no spelling can move a word's boundaries. ICU only
// segments the scripts that have no spaces.
#include <heed/core/error.h>
#include <heed/datasets/tokenizer.h>

#include <algorithm>
#include <limits>

#include "datasets/src/tokens/scanners.h"

namespace heed::datasets {
namespace {

using detail::LetterClass;

void replace_line_break_tags(std::string& text, char filler) {
  for (auto tag = text.find("<br"); tag != std::string::npos; tag = text.find("<br", tag + 1)) {
    const auto close = text.find_first_not_of(" /", tag + 3);
    if (close != std::string::npos && text[close] == '>') {
      std::fill(&text[tag], &text[close + 1], filler);
    }
  }
}

// A copy with the same offsets, its ASCII in lower case and all that separates tokens as spaces.
std::string simplified(std::string_view original) {
  std::string text(original);
  for (char& byte : text) {
    byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  }
  for (Index end = 0; end < std::ssize(original);) {
    const Index begin = end;
    const UChar32 character = detail::next_character(original, end);
    if (character >= ' ' && character <= '~') continue;
    if (character < 0) throw Error("tokenizer: invalid UTF-8 at byte {}", begin);
    if (u_isUWhiteSpace(character) || u_isISOControl(character)) {
      std::fill(&text[begin], &text[end], ' ');
    }
  }
  replace_line_break_tags(text, ' ');
  return text;
}

void check_fits_icu(std::string_view text) {
  if (text.size() > std::numeric_limits<std::int32_t>::max()) {
    throw Error("tokenizer: a text of {} bytes is over the limit of 2 GB", text.size());
  }
}

constexpr bool is_ascii_digit(char byte) { return byte >= '0' && byte <= '9'; }

// Splits a folded text.
class WordScanner {
 public:
  WordScanner(std::string_view text, detail::TokenVisitor visit) : text_(text), visit_(visit) {}

  void scan() const {
    for (Index begin = 0, end = 0; begin < std::ssize(text_); begin = end) {
      end = begin + 1;
      if (text_[begin] == ' ') continue;
      if (const Index spaced = run_end(begin, LetterClass::spaced); spaced > begin) {
        end = word_end(begin, spaced);
        const std::string_view word = part(begin, end);
        detail::is_ascii(word) ? visit_(word, begin, end)
                               : visit_(detail::in_one_alphabet(word), begin, end);
      } else if (end = run_end(begin, LetterClass::unspaced); end > begin) {
        segment(begin, end);
      } else {
        end = symbol_end(begin);
        visit_(part(begin, end), begin, end);
      }
    }
  }

 private:
  std::string_view part(Index begin, Index end) const { return text_.substr(begin, end - begin); }

  // Of the letters of that class from `at` on, with their marks.
  Index run_end(Index at, LetterClass letters) const {
    const Index begin = at;
    for (Index next = at; at < std::ssize(text_); at = next) {
      const UChar32 character = detail::next_character(text_, next);
      const bool belongs = character < 0x80 ? letters == LetterClass::spaced &&
                                                  ((character >= 'a' && character <= 'z') ||
                                                   is_ascii_digit(text_[at]))
                                            : detail::letter_class(character) == letters ||
                                                  (at > begin && detail::is_mark(character));
      if (!belongs) break;
    }
    return at;
  }

  // Extends the run [begin, end) over each punctuation mark that belongs to the word.
  Index word_end(Index begin, Index end) const {
    while (end < std::ssize(text_) && text_[end] != ' ') {
      Index next = end;
      const UChar32 mark = detail::next_character(text_, next);
      if (mark != '.' && mark != ',' && mark != '\'' && mark != '"' && mark != U'·') break;
      const Index next_end = run_end(next, LetterClass::spaced);
      if (next_end == next || !joins(part(begin, end), mark, part(next, next_end))) break;
      begin = next;
      end = next_end;
    }
    return end;
  }

  static bool joins(std::string_view before, UChar32 mark, std::string_view after) {
    if (is_ascii_digit(before.back()) || is_ascii_digit(after.front()))
      return is_ascii_digit(before.back()) && is_ascii_digit(after.front()) && mark != '"';
    Index before_size = 0, after_size = 0;
    detail::next_character(before, before_size);
    const UChar32 following = detail::next_character(after, after_size);
    switch (mark) {
      case '.':  // Initials.
        return before_size == std::ssize(before) && after_size == std::ssize(after);
      case '\'':  // In Latin script, all but these are two words: d'or, dell'arte, Ankara'da.
        return (following >= 0x370 && following < 0x1e00) || before == "o" ||
               detail::is_one_of(after, "s t d m re ve ll am hui");
      case '"': return following >= 0x5d0 && following <= 0x5ea;    // A Hebrew acronym.
      case U'·': return before.ends_with('l') && following == 'l';  // Catalan.
      default: return false;
    }
  }

  void segment(Index begin, Index end) const {
    icu::BreakIterator& breaks =
        detail::breaks_in<icu::BreakIterator::createWordInstance>(part(begin, end));
    for (Index from = begin, to = 0; from < end; from = to) {
      to = begin + breaks.next();
      visit_(part(from, to), from, to);
    }
  }

  // A symbol takes its marks and skin tones, what is joined to it, and the other half of a flag.
  Index symbol_end(Index at) const {
    UChar32 last = detail::next_character(text_, at);
    bool is_half_flag = last >= 0x80 && u_hasBinaryProperty(last, UCHAR_REGIONAL_INDICATOR);
    for (Index next = at; at < std::ssize(text_); at = next, is_half_flag = false) {
      const UChar32 character = detail::next_character(text_, next);
      const bool belongs =
          character >= 0x80 &&
          (detail::is_mark(character) || character == 0x200d || last == 0x200d ||
           u_hasBinaryProperty(character, UCHAR_EMOJI_MODIFIER) ||
           (is_half_flag && u_hasBinaryProperty(character, UCHAR_REGIONAL_INDICATOR)));
      if (!belongs) break;
      last = character;
    }
    return at;
  }

  std::string_view text_;
  detail::TokenVisitor visit_;
};

void scan_folded(std::string_view folded, TokenUnit unit, detail::TokenVisitor visit) {
  if (unit == TokenUnit::words) return WordScanner(folded, visit).scan();
  detail::scan_characters(folded, visit);
}

}  // namespace

std::vector<Index> detail::sentence_ends(std::string_view text) {
  check_fits_icu(text);
  std::string plain(text);
  replace_line_break_tags(plain, '\n');
  icu::BreakIterator& breaks = detail::breaks_in<icu::BreakIterator::createSentenceInstance>(plain);
  std::vector<Index> ends;
  for (Index end = breaks.next(); end != icu::BreakIterator::DONE; end = breaks.next())
    ends.push_back(end);
  return ends;
}

void detail::scan_tokens(std::string_view text, const Tokenizer& tokenizer, TokenVisitor visit) {
  check_fits_icu(text);
  std::string simple = simplified(text);
  if (tokenizer.rules() == TokenRules::v1) return scan_v1(simple, tokenizer.unit(), visit);
  if (is_ascii(simple)) {
    std::ranges::replace(simple, '`', '\'');
    return scan_folded(simple, tokenizer.unit(), visit);
  }
  const FoldedSpelling folded(simple);
  scan_folded(folded.text(), tokenizer.unit(), [&](std::string_view token, Index begin, Index end) {
    visit(token, folded.original_begin(begin), folded.original_end(end));
  });
}

std::vector<Token> Tokenizer::operator()(std::string_view text) const {
  std::vector<Token> tokens;
  detail::scan_tokens(text, *this, [&](std::string_view token, Index begin, Index end) {
    tokens.push_back({std::string(token), begin, end});
  });
  return tokens;
}

}  // namespace heed::datasets
