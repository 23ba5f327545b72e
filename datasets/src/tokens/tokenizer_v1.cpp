// TokenRules::v1. Stored vocabularies and the fingerprints of rows depend on it, so it never
// changes.
//
// ICU defines the tokens, but it is slow and most English does not need it. So a text is cut at
// spaces into pieces that ICU would treat independently, and only the unusual ones go to ICU.
#include <unicode/normalizer2.h>

#include <algorithm>

#include "datasets/src/tokens/scanners.h"

namespace heed::datasets::detail {
namespace {

constexpr bool is_ascii_byte(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool is_lower_case(char byte) { return byte >= 'a' && byte <= 'z'; }

// ASCII whose word breaks are the same in every version of ICU, and simple.
constexpr bool is_plain(char byte) {
  return is_ascii_byte(byte) && !(byte >= '0' && byte <= ':') && byte != '@' && byte != '_';
}

std::string normalised(std::string_view word) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* folder = icu::Normalizer2::getNFKCCasefoldInstance(status);
  check_icu(status);
  icu::UnicodeString folded = folder->normalize(icu::UnicodeString::fromUTF8(word), status);
  check_icu(status);
  for (const char16_t curly : {u'‘', u'’'}) {
    folded.findAndReplace(icu::UnicodeString(curly), icu::UnicodeString(u'\''));
  }
  std::string token;
  folded.toUTF8String(token);
  std::erase(token, ' ');  // NFKC spells a lone accent as a space and a combining mark.
  return token;
}

// `piece` starts at `offset` in the whole text.
void scan_with_icu(std::string_view piece, Index offset, TokenVisitor visit) {
  icu::BreakIterator& breaks = breaks_in<icu::BreakIterator::createWordInstance>(piece);
  Index begin = 0;
  for (Index end = breaks.next(); end != icu::BreakIterator::DONE; end = breaks.next()) {
    while (begin < end && piece[begin] == ' ') ++begin;
    if (begin == end) continue;
    const std::string token = normalised(piece.substr(begin, end - begin));
    if (!token.empty()) visit(token, offset + begin, offset + end);
    begin = end;
  }
}

// In plain text a word is letters, joined by single apostrophes or full stops, and every other
// mark stands alone.
void scan_plain(std::string_view piece, Index offset, TokenVisitor visit) {
  const Index size = std::ssize(piece);
  const auto is_letter = [&](Index at) { return at < size && is_lower_case(piece[at]); };
  const auto is_joiner = [&](Index at) {
    return is_letter(at + 1) && (piece[at] == '\'' || piece[at] == '.');
  };
  for (Index begin = 0, end = 0; begin < size; begin = end) {
    end = begin + 1;
    if (piece[begin] == ' ') continue;
    if (is_letter(begin)) {
      while (is_letter(end) || is_joiner(end)) ++end;
    }
    visit(piece.substr(begin, end - begin), offset + begin, offset + end);
  }
}

// No rule of word breaking looks across a space that ASCII follows. Other characters, such as
// combining marks, may attach to the space.
bool starts_piece(std::string_view text, Index at) {
  return at == 0 || at == std::ssize(text) || (text[at - 1] == ' ' && is_ascii_byte(text[at]));
}

void scan_words(std::string_view simple, TokenVisitor visit) {
  const Index size = std::ssize(simple);

  // Each turn takes a run of plain pieces, then the one unusual piece that ends it.
  for (Index done = 0; done < size;) {
    Index begin = std::find_if_not(simple.begin() + done, simple.end(), is_plain) - simple.begin();
    Index end = std::min(begin + 1, size);
    while (!starts_piece(simple, begin)) --begin;
    while (!starts_piece(simple, end)) ++end;
    scan_plain(simple.substr(done, begin - done), done, visit);
    if (begin < end) scan_with_icu(simple.substr(begin, end - begin), begin, visit);
    done = end;
  }
}

}  // namespace

void scan_v1(std::string_view simple, TokenUnit unit, TokenVisitor visit) {
  if (unit == TokenUnit::words) return scan_words(simple, visit);
  scan_characters(simple, visit);
}

void scan_characters(std::string_view simple, TokenVisitor visit) {
  icu::BreakIterator* breaks =
      is_ascii(simple) ? nullptr : &breaks_in<icu::BreakIterator::createCharacterInstance>(simple);
  Index gap = -1;  // Where the last token ended.
  for (Index begin = 0, end = 0; begin < std::ssize(simple); begin = end) {
    end = breaks == nullptr ? begin + 1 : breaks->next();
    while (begin < end && simple[begin] == ' ') ++begin;
    const std::string_view character = simple.substr(begin, end - begin);
    const std::string token =
        character.size() <= 1 ? std::string(character) : normalised(character);
    if (token.empty()) continue;
    if (gap >= 0 && simple.substr(gap, begin - gap).find(' ') != std::string_view::npos) {
      visit(" ", gap, begin);
    }
    visit(token, begin, end);
    gap = end;
  }
}

}  // namespace heed::datasets::detail
