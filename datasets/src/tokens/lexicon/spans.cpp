#include "datasets/src/tokens/lexicon/spans.h"

#include <heed/core/error.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

namespace heed::datasets::detail {
namespace {

bool is_address_at(std::string_view text, Index at) {
  constexpr Index far_enough = 64;
  std::string_view rest = text.substr(at, far_enough);
  rest = rest.substr(0, rest.find(' '));
  return rest.starts_with("www.") || rest.find("://") != rest.npos || rest.find('@') != rest.npos;
}

// Of the word that starts at `begin`.
Index end_of_word(std::string_view text, Index begin) {
  const std::string_view joiners = is_address_at(text, begin) ? ".:/-_@?=&%+#~" : "";
  UChar32 last = 0;
  Index end = begin;
  for (Index next = end; end < std::ssize(text); end = next) {
    const UChar32 character = next_character(text, next);
    if (letter_class(character) == LetterClass::spaced) {
      last = character;
    } else if (!is_mark(character)) {
      if (!joiners.empty())
        next = std::max<Index>(
            next, static_cast<Index>(std::min(text.find_first_not_of(joiners, end), text.size())));
      const UChar32 after = character_at(text, next);
      const auto is_among = [&](std::string_view marks) {
        return marks.find(text[end]) != marks.npos;
      };
      const auto is_code = [](UChar32 one) { return u_isdigit(one) || u_isupper(one); };
      const bool joins = (is_among(joiners) && letter_class(after) == LetterClass::spaced) ||
                         (is_among(".,:") && u_isdigit(last) && u_isdigit(after)) ||
                         (is_among("-_/") && is_code(last) && u_isdigit(after));
      if (!joins) break;
    }
  }
  return end;
}

constexpr std::string_view ascii_digits = "0123456789";
constexpr std::string_view ascii_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

bool has_at(std::string_view text, std::size_t at, std::string_view bytes) {
  return at < text.size() && bytes.find(text[at]) != bytes.npos;
}

// These three give the length of the placeholder that `text` starts with, or 0.

// As in %s, %1$s, %-5.2f, %(name)s, %Y and %1.
std::size_t percent_length(std::string_view text, bool follows_digit) {
  if (text.starts_with("%%")) return 2;
  std::size_t at = 1;
  if (text.starts_with("%(")) {
    at = text.find_first_of(") ");
    if (!has_at(text, at++, ")")) return 0;
  }
  at = std::min(text.find_first_not_of("0123456789$-+#'.*", at), text.size());
  if (!has_at(text, at, ascii_letters) && !has_at(text, at, "@"))
    return has_at(text, 1, "123456789") && !has_at(text, 2, ascii_digits) ? 2 : 0;
  if (const std::size_t end = text.find_first_not_of("hljztL", at);
      end <= at + 2 && has_at(text, end, "diouxXcsfeEgG"))
    at = end;
  return follows_digit && has_at(text, at + 1, ascii_letters) ? 0 : at + 1;  // Not "100%ig".
}

// As in {}, {0}, {name:>8}, ${name} and {{ name }}.
std::size_t braces_length(std::string_view text) {
  const std::size_t first = text.starts_with('$') ? 1 : 0;
  const bool is_double = text.substr(first).starts_with("{{");
  const std::size_t inner = first + (is_double ? 2 : 1);
  const std::size_t end = text.find(is_double ? "}}" : "}", inner);
  if (!has_at(text, first, "{") || end == text.npos) return 0;
  const std::string_view name = text.substr(inner, end - inner);
  const bool is_name =
      is_ascii(name) && name.find_first_of(is_double ? "{\n\"" : "{\n\" \t|") == name.npos;
  return is_name ? end + inner - first : 0;
}

// As in <b>, </b>, <br> and <a href="x">. A lone <file> is a word to translate.
std::size_t markup_length(std::string_view text) {
  const std::size_t first = text.starts_with("</") ? 2 : 1, end = text.find_first_of("<>\n", 1);
  if (!has_at(text, first, ascii_letters) || !has_at(text, end, ">")) return 0;
  const std::string_view inner = text.substr(first, end - first);
  const bool is_markup = first == 2 || inner.ends_with('/') || is_one_of(inner, "br hr p li") ||
                         (inner.find(' ') != inner.npos && inner.find('=') != inner.npos) ||
                         text.find("</" + std::string(inner) + '>') != text.npos;
  return is_markup ? end + 1 : 0;
}

Index placeholder_length(std::string_view text, Index at) {
  constexpr Index longest = 64, longest_element = 2000;
  std::size_t length = 0;
  if (text[at] == '%')
    length = percent_length(text.substr(at, longest), at > 0 && has_at(text, at - 1, ascii_digits));
  if (text[at] == '{' || text[at] == '$') length = braces_length(text.substr(at, longest));
  if (text[at] == '<') length = markup_length(text.substr(at, longest_element));
  return static_cast<Index>(length);
}

bool ends_sentence(UChar32 character) {
  return character == U'…' || u_hasBinaryProperty(character, UCHAR_S_TERM);
}

bool closes_sentence(UChar32 character) {
  return ends_sentence(character) || u_charType(character) == U_END_PUNCTUATION ||
         u_hasBinaryProperty(character, UCHAR_QUOTATION_MARK);
}

bool is_abbreviation(const TextSpan& word, const std::set<std::string>& learnt) {
  const std::string key = abbreviation_key(word.written);
  const bool is_initial =
      u_isalpha(word.first) && std::ssize(word.written) == U8_LENGTH(word.first);
  return is_initial || learnt.contains(key) ||
         is_one_of(key, "mr mrs ms dr prof st nr vs ca bzw approx mme sr sra");
}

// Whether the sentence whose last marks are at [mark, after) is followed by another at `next`.
bool breaks_at(const TextSpans& line, std::size_t mark, std::size_t after, std::size_t next,
               const std::set<std::string>& abbreviations, bool has_capitals) {
  const UChar32 sign = line[mark].first;
  if (sign >= 0x80 && sign != U'…') return true;  // Such as 。, which needs no space.
  const bool follows_word = mark > 0 && line[mark - 1].is_word;
  if (sign == '.' && follows_word && is_abbreviation(line[mark - 1], abbreviations)) return false;
  if (next == after) {  // As in "awful.We".
    return letter_class(line[next].first) == LetterClass::unspaced ||
           (follows_word && casing_of(line[next].written) == Casing::title);
  }
  // As in "Stop!" he said, and in "well... maybe".
  return !u_islower(line[next].first) || (after == mark + 1 && sign != U'…') ||
         (!has_capitals && line[after - 1].first != '.');
}

}  // namespace

TextSpans spans_of(std::string_view original, bool finds_placeholders) {
  check_utf8(original, "Codec: ");
  const std::string text = is_ascii(original) ? std::string(original) : composed(original);
  TextSpans spans;
  bool is_between_sentences = true;
  for (Index begin = 0, end = 0; begin < std::ssize(text); begin = end) {
    const UChar32 first = next_character(text, end);
    const LetterClass letters = letter_class(first);
    if (letters == LetterClass::spaced) end = end_of_word(text, begin);
    const Index placeholder = finds_placeholders ? placeholder_length(text, begin) : 0;
    end = std::max(end, begin + placeholder);
    const std::string written = text.substr(begin, end - begin);
    spans.push_back({written, written, written, first, letters == LetterClass::spaced,
                     is_between_sentences, false, placeholder > 0});
    is_between_sentences =
        letters == LetterClass::none && (is_between_sentences || ends_sentence(first));
  }
  return spans;
}

std::vector<std::pair<std::size_t, std::size_t>> stretches_of(const TextSpans& spans) {
  std::vector<std::pair<std::size_t, std::size_t>> stretches;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (spans[i].is_space()) continue;
    if (i == 0 || spans[i - 1].is_space()) stretches.emplace_back(i, i);
    ++stretches.back().second;
  }
  return stretches;
}

std::string written_text(std::span<const TextSpan> spans) {
  std::string text;
  for (const TextSpan& span : spans) text += span.written;
  return text;
}

std::string word_key(std::string_view word) { return FoldedSpelling(word).text(); }

std::string digits_of(std::string_view word) {
  std::string digits;
  for (Index end = 0; end < std::ssize(word);) {
    const UChar32 character = next_character(word, end);
    if (u_isdigit(character)) digits += static_cast<char>('0' + u_charDigitValue(character));
  }
  return digits;
}

std::size_t number_prefix_length(std::span<const TextSpan> spans, std::size_t at) {
  if (!spans[at].is_word || !u_isdigit(spans[at].first)) return 0;
  std::size_t begin = at;
  const auto follows = [&](std::u32string_view characters) {
    return begin > 0 && characters.find(spans[begin - 1].first) != characters.npos;
  };
  if (follows(U".")) --begin;
  if (follows(U"-−")) --begin;
  // Not "3-5", "B-12" or "...5".
  return begin == 0 || spans[begin - 1].is_space() || follows(U"([=<>") ? at - begin : 0;
}

std::string with_swapped_separators(std::string word) {
  if (word.find_first_not_of("0123456789.,", word.starts_with('-')   ? 1
                                             : word.starts_with("−") ? 3
                                                                     : 0) != word.npos)
    return word;
  const std::vector<std::string> groups = split_at(word, ".,");
  for (std::size_t i = 1; i + 1 < groups.size(); ++i) {
    if (groups[i].size() != 3) return word;  // A date or a version.
  }
  for (char& byte : word) byte = byte == '.' ? ',' : byte == ',' ? '.' : byte;
  return word;
}

Casing casing_of(std::string_view word) {
  Index small = 0, capitals = 0;
  for (Index end = 0; end < std::ssize(word);) {
    const UChar32 character = next_character(word, end);
    small += u_islower(character) && character != U'ß' ? 1 : 0;  // It has no everyday capital.
    capitals += u_isupper(character) ? 1 : 0;
  }
  if (capitals == 0) return small == 0 ? Casing::none : Casing::lower;
  if (capitals == 1 && u_isupper(character_at(word, 0))) return Casing::title;
  return small == 0 ? Casing::upper : Casing::mixed;
}

Casing casing_of(const TextSpans& line) {
  std::set<Casing> found;
  bool has_lone_capital = false;  // It fits both capitals and Title Case.
  for (const TextSpan& span : line) {
    if (!span.is_word || !digits_of(span.written).empty()) continue;
    const Casing casing = casing_of(span.written);
    const bool is_lone =
        casing == Casing::title && std::ssize(span.written) == U8_LENGTH(span.first);
    has_lone_capital = has_lone_capital || is_lone;
    if (!is_lone && casing != Casing::none) found.insert(casing);
  }
  if (found.empty()) return has_lone_capital ? Casing::upper : Casing::none;
  const bool is_mixed = found.size() > 1 || (has_lone_capital && found.contains(Casing::lower));
  return is_mixed ? Casing::mixed : *found.begin();
}

std::string with_casing(std::string_view word, Casing casing) {
  icu::UnicodeString letters = icu::UnicodeString::fromUTF8(word);
  const icu::Locale root("");
  std::string changed;
  (casing == Casing::upper ? letters.toUpper(root)
                           : letters.findAndReplace(u"İ", u"i").toLower(root))
      .toUTF8String(changed);
  return casing == Casing::title ? with_capital(changed) : changed;
}

std::string recased_words(std::string_view words, Casing casing, bool recases_capitals) {
  if (casing == Casing::none) return std::string(words);
  std::string all;
  for (const TextSpan& span : spans_of(words)) {
    const Casing own = casing_of(span.written);
    const bool stays = !span.is_word || (own == Casing::upper && !recases_capitals) ||
                       (own == Casing::mixed && casing == Casing::title);
    all += stays ? span.written : with_casing(span.written, casing);
  }
  return all;
}

std::string with_capital(std::string_view word) {
  Index end = 0;
  std::string changed;
  append_character(changed, u_totitle(next_character(word, end)));
  return changed.append(word.substr(end));
}

std::string abbreviation_key(std::string_view word) {
  return word.size() <= 2 && whole_number(word) ? std::string(ordinal_key) : word_key(word);
}

std::vector<std::size_t> sentence_breaks(const TextSpans& line,
                                         const std::set<std::string>& abbreviations) {
  const bool has_capitals = casing_of(line) != Casing::lower;
  std::vector<std::size_t> breaks;
  for (std::size_t mark = 0, after = 0; mark < line.size(); mark = after) {
    after = mark + 1;
    if (!ends_sentence(line[mark].first)) continue;
    while (after < line.size() && closes_sentence(line[after].first)) ++after;
    std::size_t next = after;
    while (next < line.size() && line[next].is_space()) ++next;
    if (next < line.size() && !ends_sentence(line[next].first) &&
        breaks_at(line, mark, after, next, abbreviations, has_capitals))
      breaks.push_back(next);
  }
  breaks.push_back(line.size());
  return breaks;
}

}  // namespace heed::datasets::detail
