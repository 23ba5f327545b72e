// Stored vocabularies depend on these rules. To change one, add a value to TokenRules.
#include "datasets/src/tokens/folding.h"

#include <heed/core/error.h>
#include <unicode/normalizer2.h>
#include <unicode/uscript.h>

#include <array>
#include <unordered_map>

namespace heed::datasets::detail {
namespace {

constexpr char16_t zero_width_joiner = 0x200d;

using Respellings = std::unordered_map<UChar32, std::u32string_view>;

// Each of the first characters becomes the second string.
Respellings respellings(
    std::initializer_list<std::pair<std::u32string_view, std::u32string_view>> groups) {
  Respellings all;
  for (const auto& [variants, usual] : groups) {
    for (const char32_t variant : variants) all.emplace(variant, usual);
  }
  return all;
}

// In place of NFKC, which would break these apart or delete them.
const Respellings& before_nfkc() {
  static const Respellings table = respellings({{U"´", U"'"},
                                                {U"″", U"\""},
                                                {U"\u3164\uffa0\u2800", U" "},  // Blank glyphs.
                                                {U"\u0e33", U"\u0e33"},    // Thai and Lao "am", as
                                                {U"\u0eb3", U"\u0eb3"}});  // dictionaries have it.
  return table;
}

const Respellings& after_nfkc() {
  static const Respellings table = respellings(
      {{U"`‘’‚‛‹›′ʹʻʼꞌ\u055a\u05f3", U"'"},
       {U"“”„‟«»\u05f4", U"\""},
       {U"−", U"-"},
       {U"〜", U"~"},
       {U"⁄∕", U"/"},
       // Latin and Cyrillic. Turkish ı and i have the capitals I and İ, which fold to i.
       {U"ı", U"i"},
       {U"ș", U"ş"},
       {U"ț", U"ţ"},
       {U"œ", U"oe"},
       {U"æ", U"ae"},
       {U"ё", U"е"},
       // Arabic, Persian and Urdu: alef, yeh, kaf, heh, the tatweel and punctuation.
       {U"\u0622\u0623\u0625\u0671", U"\u0627"},
       {U"\u0649\u06cc", U"\u064a"},
       {U"\u06a9", U"\u0643"},
       {U"\u0629\u06c0\u06c1\u06c2\u06c3", U"\u0647"},
       {U"\u0640", U""},
       {U"\u060c\u066c", U","},
       {U"\u066b\u06d4", U"."},
       {U"\u061b", U";"},
       {U"\u061f", U"?"},
       {U"\u066a", U"%"},
       // Yiddish ligatures.
       {U"\u05f0", U"\u05d5\u05d5"},
       {U"\u05f1", U"\u05d5\u05d9"},
       {U"\u05f2", U"\u05d9\u05d9"},
       // Devanagari's optional nukta, and its two nasal signs.
       {U"\u093c", U""},
       {U"\u0901", U"\u0902"},
       // Bengali and Malayalam letters that are also typed as a consonant, a virama and a joiner.
       {U"\u09ce", U"\u09a4\u09cd"},
       {U"\u0d7a", U"\u0d23\u0d4d"},
       {U"\u0d7b", U"\u0d28\u0d4d"},
       {U"\u0d7c", U"\u0d30\u0d4d"},
       {U"\u0d7d", U"\u0d32\u0d4d"},
       {U"\u0d7e", U"\u0d33\u0d4d"}});
  return table;
}

// Thai and Lao vowels that are often typed as two others.
constexpr std::array<std::array<std::string_view, 2>, 4> typed_in_parts{
    {{"\u0e4d\u0e32", "\u0e33"},
     {"\u0e40\u0e40", "\u0e41"},
     {"\u0ecd\u0eb2", "\u0eb3"},
     {"\u0ec0\u0ec0", "\u0ec1"}}};

template <auto instance>
const icu::Normalizer2& normal_form() {
  static const icu::Normalizer2* const form = [] {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* made = instance(status);
    check_icu(status);
    return made;
  }();
  return *form;
}

UScriptCode script_of(UChar32 character) {
  return static_cast<UScriptCode>(u_getIntPropertyValue(character, UCHAR_SCRIPT));
}

// Whether writers leave this mark off that letter as they please.
bool is_optional_mark(UChar32 mark, UChar32 letter) {
  if (u_charType(mark) != U_NON_SPACING_MARK) return false;
  // The vowel signs of Hebrew, Arabic and Syriac.
  if ((mark >= 0x591 && mark <= 0x74a) || (mark >= 0x898 && mark <= 0x8ff)) return true;
  if (mark == 0x307) return letter == 'i';  // All that is left of İ.
  return (mark == 0x300 || mark == 0x301) && script_of(letter) == USCRIPT_CYRILLIC;  // Stress.
}

// Symbols such as ™, ² and ½ fold to letters and digits, but are no part of the word before them.
bool stands_apart(UChar32 character) {
  const auto type = u_getIntPropertyValue(character, UCHAR_DECOMPOSITION_TYPE);
  return type != U_DT_NONE && type != U_DT_SUB && !u_isUAlphabetic(character) &&
         (U_GET_GC_MASK(character) & (U_GC_NO_MASK | U_GC_SO_MASK | U_GC_SC_MASK)) != 0;
}

bool is_pictograph(UChar32 character) {
  return u_hasBinaryProperty(character, UCHAR_EXTENDED_PICTOGRAPHIC) ||
         u_hasBinaryProperty(character, UCHAR_EMOJI_MODIFIER);
}

// A character with its marks, in NFKC and case folded.
std::u32string nfkc_folded(std::string_view cluster, UChar32 first, bool is_alone) {
  const icu::Normalizer2& folder = normal_form<icu::Normalizer2::getNFKCCasefoldInstance>();
  if (const auto own = before_nfkc().find(first); own != before_nfkc().end())
    return std::u32string(own->second);
  const bool is_greek = script_of(first) == USCRIPT_GREEK;
  if (is_alone && !is_greek && folder.isInert(first)) return {static_cast<char32_t>(first)};

  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString folded = folder.normalize(icu::UnicodeString::fromUTF8(cluster), status);
  // Greek capitals are written without their accents.
  if (is_greek) folded = normal_form<icu::Normalizer2::getNFDInstance>().normalize(folded, status);
  check_icu(status);
  std::u32string characters;
  for (int at = 0; at < folded.length(); at = folded.moveIndex32(at, 1)) {
    const UChar32 character = folded.char32At(at);
    if (!is_greek || !is_mark(character)) characters += static_cast<char32_t>(character);
  }
  return characters;
}

}  // namespace

void append_character(std::string& text, UChar32 character) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  int length = 0;
  U8_APPEND_UNSAFE(bytes, length, character);
  text.append(bytes.data(), length);
}

LetterClass letter_class(UChar32 character) {
  if ((U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_ND_MASK | U_GC_NL_MASK)) == 0)
    return LetterClass::none;
  if (character < 0xe00 || u_isdigit(character)) return LetterClass::spaced;
  if (script_of(character) == USCRIPT_LATIN) return LetterClass::spaced;  // In full width too.
  switch (u_getIntPropertyValue(character, UCHAR_LINE_BREAK)) {
    case U_LB_IDEOGRAPHIC:
    case U_LB_CONDITIONAL_JAPANESE_STARTER:
    case U_LB_NONSTARTER:
    case U_LB_COMPLEX_CONTEXT:
    case U_LB_H2:
    case U_LB_H3:
    case U_LB_JL:
    case U_LB_JV:
    case U_LB_JT: return LetterClass::unspaced;
    default: return LetterClass::spaced;
  }
}

FoldedSpelling::FoldedSpelling(std::string_view text) {
  const icu::Normalizer2& folder = normal_form<icu::Normalizer2::getNFKCCasefoldInstance>();
  text_.reserve(text.size());
  origins_.reserve(text.size());
  for (Index begin = 0, end = 0; begin < std::ssize(text); begin = end) {
    const UChar32 first = next_character(text, end);
    UChar32 following = 0;
    for (Index next = end; next < std::ssize(text); end = next) {
      following = next_character(text, next);
      if (following < 0x80 || folder.hasBoundaryBefore(following) ||
          before_nfkc().contains(following))
        break;
    }
    const std::string_view cluster = text.substr(begin, end - begin);
    const bool is_apart = first >= 0x80 && stands_apart(first);
    if (is_apart) add(' ', begin);
    const std::size_t size_before = text_.size();
    add_cluster(cluster, begin);
    // The one invisible character that shows: it makes two emoji into a third.
    if (cluster.ends_with("\u200d") && is_pictograph(first) && is_pictograph(following))
      add(zero_width_joiner, begin);
    if (text_.size() > size_before) origins_.back().second = static_cast<std::int32_t>(end);
    if (is_apart) add(' ', end);

    if (first < 0xe00 || first > 0xeff) continue;
    for (const auto& [parts, whole] : typed_in_parts) {
      if (!text_.ends_with(parts)) continue;
      text_.replace(text_.size() - parts.size(), parts.size(), whole);
      origins_.resize(text_.size());
      origins_.back().second = static_cast<std::int32_t>(end);
    }
  }
}

void FoldedSpelling::add_cluster(std::string_view cluster, Index begin) {
  Index first_end = 0;
  const UChar32 first = next_character(cluster, first_end);
  if (cluster.size() == 1) return add(first == '`' ? '\'' : u_tolower(first), begin);

  const std::u32string folded = nfkc_folded(cluster, first, first_end == std::ssize(cluster));
  for (const char32_t wide : folded) {
    const auto character = static_cast<UChar32>(wide);
    if (const auto usual = after_nfkc().find(character); usual != after_nfkc().end()) {
      for (const char32_t part : usual->second) add(static_cast<UChar32>(part), begin);
    } else if (u_isdigit(character)) {
      add('0' + u_charDigitValue(character), begin);
    } else if (u_charType(character) == U_DASH_PUNCTUATION) {
      add('-', begin);
    } else if (!is_optional_mark(character, static_cast<UChar32>(folded[0]))) {
      add(character, begin);
    }
  }
}

void FoldedSpelling::add(UChar32 character, Index begin) {
  append_character(text_, character);
  const auto origin = static_cast<std::int32_t>(begin);
  origins_.resize(text_.size(), {origin, origin});
}

std::string in_one_alphabet(std::string_view word) {
  // The last five are alike as capitals.
  constexpr std::u32string_view latin = U"aceijopsxybhkmt", cyrillic = U"асеіјорѕхувнкмт";
  // For each alphabet: its letters that the other lacks, and all its letters.
  std::pair<Index, Index> latins, cyrillics;
  for (Index end = 0; end < std::ssize(word);) {
    const UChar32 character = next_character(word, end);
    const UScriptCode script = script_of(character);
    if (script != USCRIPT_LATIN && script != USCRIPT_CYRILLIC) continue;
    auto& [own, all] = script == USCRIPT_LATIN ? latins : cyrillics;
    own += (script == USCRIPT_LATIN ? latin : cyrillic).find(character) == latin.npos ? 1 : 0;
    ++all;
  }
  if (std::min(latins, cyrillics).first > 0 || std::min(latins, cyrillics).second == 0)
    return std::string(word);
  const std::u32string_view from = latins < cyrillics ? latin : cyrillic;
  const std::u32string_view to = latins < cyrillics ? cyrillic : latin;
  std::string respelt;
  for (Index end = 0; end < std::ssize(word);) {
    const UChar32 character = next_character(word, end);
    const std::size_t twin = from.find(character);
    append_character(respelt, twin == from.npos ? character : static_cast<UChar32>(to[twin]));
  }
  return respelt;
}

}  // namespace heed::datasets::detail
