#include "datasets/src/tokens/published/normalizer.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

bool is_left_out(UChar32 c) {
  if (c == '\t' || c == '\n' || c == '\r') return false;
  return c == 0xFFFD || (U_GET_GC_MASK(c) & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK)) != 0;
}

// As in the tokenizers library, whose ids we must give: Unicode starts a block at 2B820, not 2B920.
bool is_ideograph(UChar32 c) {
  constexpr std::pair<UChar32, UChar32> blocks[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return std::ranges::any_of(
      blocks, [&](const auto& block) { return c >= block.first && c <= block.second; });
}

// Calls visit(letter) for each letter that one character of the text becomes.
template <class Visit>
void for_each_letter(UChar32 character, const WordPieceOptions& options, const Visit& visit) {
  if (character < 0x80) return visit(options.lower_case ? u_tolower(character) : character);
  icu::UnicodeString letters(character);
  if (options.strip_accents) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(status);
    if (U_FAILURE(status)) throw Error("tokenizer: ICU failed with {}", u_errorName(status));
    decomposer->getDecomposition(character, letters);
  }
  if (options.lower_case) letters.toLower(icu::Locale(""));
  for (std::int32_t at = 0; at < letters.length(); at = letters.moveIndex32(at, 1)) {
    const UChar32 letter = letters.char32At(at);
    if (!options.strip_accents || u_charType(letter) != U_NON_SPACING_MARK) visit(letter);
  }
}

}  // namespace

void NormalizedText::append(std::int32_t character, Index begin, Index end) {
  characters_.push_back({character, bytes_.size(), begin, end});
  if (character < 0x80) return bytes_.push_back(static_cast<char>(character));
  icu::UnicodeString(character).toUTF8String(bytes_);
}

NormalizedText unchanged_text(std::string_view text) {
  NormalizedText characters;
  for (Index end = 0; end < std::ssize(text);) {
    const Index begin = end;
    const UChar32 character = next_character(text, end);
    if (character < 0) throw Error("tokenizer: invalid UTF-8 at byte {}", begin);
    characters.append(character, begin, end);
  }
  return characters;
}

NormalizedText bert_normalized(const NormalizedText& text, Index first, Index last,
                               const WordPieceOptions& options) {
  NormalizedText normal;
  for (Index at = first; at < last; ++at) {
    const UChar32 character = text[at];
    if (is_left_out(character)) continue;
    const Index begin = text.origin(at, at + 1).first, end = text.origin(at, at + 1).second;
    const bool stands_alone = options.split_ideographs && is_ideograph(character);
    if (stands_alone) normal.append(' ', begin, begin);
    for_each_letter(u_isUWhiteSpace(character) ? ' ' : character, options,
                    [&](UChar32 letter) { normal.append(letter, begin, end); });
    if (stands_alone) normal.append(' ', end, end);
    normal.stretch_to(end);
  }
  return normal;
}

}  // namespace heed::datasets::detail
