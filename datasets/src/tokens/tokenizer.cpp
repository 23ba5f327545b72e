// ICU defines the tokens, but it is slow and most English does not need it. So a text is cut at
// spaces into pieces that ICU would treat independently, and only the unusual ones go to ICU.
#include <heed/datasets/tokenizer.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/token_table.h"

namespace heed::datasets {
namespace {

constexpr bool is_ascii_byte(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool is_lower_case(char byte) { return byte >= 'a' && byte <= 'z'; }

// ASCII whose word breaks are the same in every version of ICU, and simple.
constexpr bool is_plain(char byte) {
  return is_ascii_byte(byte) && !(byte >= '0' && byte <= ':') && byte != '@' && byte != '_';
}

void check_icu(UErrorCode status) {
  if (U_FAILURE(status)) throw Error("tokenizer: ICU failed with {}", u_errorName(status));
}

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

// An iterator holds its place in a text, so each thread needs its own.
template <auto create>
icu::BreakIterator& breaks_in(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks([&] {
    // The root locale. ThreadSanitizer cannot see the guard around ICU's shared copy of it.
    icu::BreakIterator* made = create(icu::Locale(""), status);
    check_icu(status);
    return made;
  }());
  const icu::LocalUTextPointer view(
      utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
  breaks->setText(view.getAlias(), status);
  check_icu(status);
  return *breaks;
}

// `piece` starts at `offset` in the whole text.
void scan_with_icu(std::string_view piece, Index offset, detail::TokenVisitor visit) {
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
void scan_plain(std::string_view piece, Index offset, detail::TokenVisitor visit) {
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

void scan_words(std::string_view simple, detail::TokenVisitor visit) {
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

void scan_characters(std::string_view simple, detail::TokenVisitor visit) {
  icu::BreakIterator* breaks =
      detail::is_ascii(simple) ? nullptr
                               : &breaks_in<icu::BreakIterator::createCharacterInstance>(simple);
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

void check_fits_icu(std::string_view text) {
  if (text.size() > std::numeric_limits<std::int32_t>::max()) {
    throw Error("tokenizer: a text of {} bytes is over the limit of 2 GB", text.size());
  }
}

}  // namespace

std::vector<Index> detail::sentence_ends(std::string_view text) {
  check_fits_icu(text);
  std::string plain(text);
  replace_line_break_tags(plain, '\n');
  icu::BreakIterator& breaks = breaks_in<icu::BreakIterator::createSentenceInstance>(plain);
  std::vector<Index> ends;
  for (Index end = breaks.next(); end != icu::BreakIterator::DONE; end = breaks.next())
    ends.push_back(end);
  return ends;
}

void detail::scan_tokens(std::string_view text, TokenUnit unit, TokenVisitor visit) {
  check_fits_icu(text);
  (unit == TokenUnit::words ? scan_words : scan_characters)(simplified(text), visit);
}

std::vector<Token> Tokenizer::operator()(std::string_view text) const {
  std::vector<Token> tokens;
  detail::scan_tokens(text, unit_, [&](std::string_view token, Index begin, Index end) {
    tokens.push_back({std::string(token), begin, end});
  });
  return tokens;
}

}  // namespace heed::datasets
