// Unlike a Tokenizer, this keeps to the conventions of treebanks, and changes no spelling.
#include <heed/datasets/tagged_dataset.h>

#include "datasets/src/tokens/scanners.h"

namespace heed::datasets {
namespace detail {
namespace {

constexpr std::string_view dotted_abbreviations =
    "Mr Mrs Ms Dr Prof St Mt Ft Jr Sr Inc Corp Co Ltd Bros Gen Col Lt Sgt Capt Sen Rep Gov Rev Ave "
    "Blvd Rd Jan Feb Aug Sept Oct Nov Dec Ph.D Mme Sra vs etc";
constexpr std::string_view english_clitics = "s d m re ve ll";
constexpr std::string_view elided_words =
    "l d j m n s t c qu jusqu lorsqu puisqu un dell all dall nell sull quest";

bool is_word_gap(UChar32 character) {
  return character <= ' ' || u_isUWhiteSpace(character) || u_isISOControl(character) ||
         character == 0x200b || character == 0xfeff;
}

bool is_any_apostrophe(UChar32 character) { return character == '\'' || character == U'’'; }

bool is_of_class(UChar32 character, LetterClass letters) {
  if (character >= 0x80) return letter_class(character) == letters;
  return letters == LetterClass::spaced && character > 0 && u_isalnum(character);
}

UChar32 character_before(std::string_view text, Index at) {
  return at == 0 ? ' ' : character_at(text, character_start(text, at - 1));
}

bool is_listed_word(std::string_view word, std::string_view list) {
  constexpr std::size_t longest = 8;
  return word.size() <= longest && is_ascii(word) && is_one_of(name_key(word), list);
}

class TreebankSplitter {
 public:
  TreebankSplitter(std::string_view text, const WordRules& rules) : text_(text), rules_(rules) {}

  std::vector<ByteRange> split() && {
    for (Index begin = 0, next = 0; begin < std::ssize(text_); begin = next) {
      const UChar32 first = next_character(text_, next);
      if (is_word_gap(first)) continue;
      if (is_of_class(first, LetterClass::unspaced)) {
        next = add_unspaced(begin);
        continue;
      }
      const bool is_handle =
          (first == '@' || (first == '#' && !is_code(next))) && run_end(next) > next;
      const bool is_clitic =
          is_any_apostrophe(first) && is_listed_word(part(next, run_end(next)), english_clitics);
      next = is_address(begin)                         ? address_end(begin)
             : is_handle || is_clitic                  ? run_end(next)
             : is_of_class(first, LetterClass::spaced) ? word_end(begin)
                                                       : symbol_end(begin);
      words_.push_back({begin, next});
    }
    return std::move(words_);
  }

 private:
  std::string_view part(Index begin, Index end) const { return text_.substr(begin, end - begin); }

  // As in 123, A12 and A-12, whose # is no hashtag's.
  bool is_code(Index at) const {
    constexpr Index far_enough = 16;
    const std::string_view rest = text_.substr(at, far_enough);
    const std::size_t end = rest.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-");
    return end != rest.npos && rest[end] >= '0' && rest[end] <= '9' &&
           (end < 3 || rest[end - 1] == '-');
  }

  // Of the letters and digits from `at` on, with their marks, soft hyphens and joiners.
  Index run_end(Index at, LetterClass letters = LetterClass::spaced) const {
    const Index begin = at;
    for (Index next = at; at < std::ssize(text_); at = next) {
      const UChar32 character = next_character(text_, next);
      const bool attaches = character == '_' ? letters == LetterClass::spaced
                                             : is_mark(character) || character == 0xad ||
                                                   character == 0x200c || character == 0x200d;
      if (!is_of_class(character, letters) && !(attaches && at > begin)) break;
    }
    while (at > begin && text_[at - 1] == '_') --at;  // As in Markdown's _emphasis_.
    return at;
  }

  bool is_address(Index at) const {
    const std::string_view rest = text_.substr(at);
    return rest.starts_with("http://") || rest.starts_with("https://") || rest.starts_with("www.");
  }

  Index address_end(Index at) const {
    const auto is_among = [](char letter, std::string_view all) {
      return all.find(letter) != all.npos;
    };
    while (at < std::ssize(text_) && !is_among(text_[at], "\"<>")) {
      const Index next =
          text_[at] > ' ' && text_[at] < 0x7f ? std::max(at + 1, run_end(at)) : run_end(at);
      if (next == at) break;
      at = next;
    }
    while (is_among(text_[at - 1], ".,;:!?)]}'")) --at;
    return at;
  }

  Index word_end(Index begin) const {
    Index last = begin, end = run_end(begin);  // [last, end) is the word's latest run.
    bool is_initials = true, is_mail = false;
    const auto is_one_letter = [&] {
      Index next = last;
      return u_isalpha(next_character(text_, next)) && next == end;
    };
    while (end < std::ssize(text_)) {
      Index next = end;
      const UChar32 mark = next_character(text_, next);
      const Index next_end = run_end(next);
      if (next_end == next) break;
      const std::string_view before = part(last, end), after = part(next, next_end);
      if (is_any_apostrophe(mark) && !rules_.keeps_clitics) {
        if (is_listed_word(after, english_clitics)) return end;
        if (is_listed_word(after, "t") && (before.back() | ' ') == 'n' && end - 1 > begin)
          return end - 1;
        if (is_listed_word(before, elided_words) && !is_listed_word(after, "t") &&
            !(before == "D" && u_isupper(character_at(after, 0))))
          return next;
      }
      is_mail = is_mail || mark == '@';
      if (!(is_mail && mark == '-') && !joins(before, mark, after)) break;
      is_initials = is_initials && mark == '.' && is_one_letter();
      last = next;
      end = next_end;
    }
    if (character_at(text_, end) != '.' || character_at(text_, end + 1) == '.') return end;
    const bool is_initial = last > begin || (u_isupper(character_at(text_, begin)) &&
                                             text_[begin] != 'I' && end + 1 < std::ssize(text_));
    const bool keeps_dot = (is_initials && is_one_letter() && is_initial) ||
                           is_one_of(part(begin, end), dotted_abbreviations);
    return keeps_dot ? end + 1 : end;
  }

  bool joins(std::string_view before, UChar32 mark, std::string_view after) const {
    const UChar32 left = character_before(before, std::ssize(before)),
                  right = character_at(after, 0);
    switch (mark) {
      case '-': return rules_.keeps_hyphens;
      case ',':
      case ':':
      case '/': return u_isdigit(left) && u_isdigit(right);
      case '&': return u_isupper(left) && u_isupper(right);
      case '.':  // Not where a sentence's end lacks its space.
        return !u_isupper(right) || !u_islower(character_before(after, std::ssize(after)));
      default: return mark == '@' || mark == U'·' || is_any_apostrophe(mark);
    }
  }

  // One grapheme cluster, or a row of dots, dashes or the like.
  Index symbol_end(Index begin) const {
    const char first = text_[begin];
    if (std::string_view(".-!?*=`'").find(first) != std::string_view::npos)
      return static_cast<Index>(std::min(text_.find_first_not_of(first, begin), text_.size()));
    if (is_ascii(text_.substr(begin, 2))) return begin + 1;
    return begin +
           breaks_in<icu::BreakIterator::createCharacterInstance>(text_.substr(begin)).next();
  }

  Index add_unspaced(Index begin) {
    const Index end = run_end(begin, LetterClass::unspaced);
    icu::BreakIterator& breaks =
        rules_.uses_dictionary
            ? breaks_in<icu::BreakIterator::createWordInstance>(part(begin, end))
            : breaks_in<icu::BreakIterator::createCharacterInstance>(part(begin, end));
    for (Index from = begin; from < end; from = words_.back().end)
      words_.push_back({from, begin + breaks.next()});
    return end;
  }

  std::string_view text_;
  WordRules rules_;
  std::vector<ByteRange> words_;
};

constexpr Index widest_wrap = 120;

Index characters_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !U8_IS_TRAIL(byte); });
}

// Wrapped lines have much the same width. With the word after it, each has at least this.
Index least_wrapped_width(std::string_view text) {
  std::vector<Index> widths;
  for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    widths.push_back(characters_in(text.substr(begin, end - begin)));
  }
  const auto upper_quartile = widths.begin() + std::ssize(widths) * 3 / 4;
  std::nth_element(widths.begin(), upper_quartile, widths.end());
  return std::clamp<Index>(*upper_quartile * 4 / 5, 30, 55);
}

}  // namespace

std::vector<Letter> letters_of(std::string_view word) {
  const std::string text = is_ascii(word) ? std::string(word) : composed(word);
  std::vector<Letter> letters;
  for (Index at = 0; at < std::ssize(text);) {
    const UChar32 character = next_character(text, at);
    const Letter::Kind kind = u_islower(character)                         ? Letter::lower
                              : u_isupper(character)                       ? Letter::upper
                              : u_isdigit(character)                       ? Letter::digit
                              : u_isalpha(character) || is_mark(character) ? Letter::caseless
                                                                           : Letter::symbol;
    const UChar32 folded = kind == Letter::digit          ? '0'
                           : is_any_apostrophe(character) ? '\''
                                                          : u_tolower(character);
    letters.push_back({static_cast<char32_t>(folded), kind});
  }
  return letters;
}

}  // namespace detail

std::vector<ByteRange> split_words(std::string_view text, const WordRules& rules) {
  if (text.size() > std::numeric_limits<std::int32_t>::max())
    throw Error("split_words: a text of {} bytes is over the limit of 2 GB", text.size());
  detail::check_utf8(text);
  return detail::TreebankSplitter(text, rules).split();
}

std::vector<Index> split_sentences(std::string_view text, std::span<const ByteRange> words) {
  using namespace detail;
  const auto initial = [&](Index word) { return character_at(text, words[word].begin); };
  const Index full_line = least_wrapped_width(text);
  Index line_start = 0;
  std::vector<Index> ends;
  UChar32 stop = 0;  // The mark that ends the sentence, while only closing marks have followed it.
  for (Index i = 0, first = 0; i + 1 < std::ssize(words); ++i) {
    const auto closes = [&](Index word) {
      const UChar32 mark = initial(word);
      return words[word].begin == words[word - 1].end &&
             (mark == '"' || mark == '\'' ||
              (U_GET_GC_MASK(mark) & (U_GC_PE_MASK | U_GC_PF_MASK)) != 0);
    };
    if (u_hasBinaryProperty(initial(i), UCHAR_S_TERM)) {
      // "3. Mai" has an ordinal.
      const bool is_ordinal = i > 0 && initial(i) == '.' && u_isdigit(initial(i - 1)) &&
                              words[i].begin - words[i - 1].begin <= 2;
      stop = is_ordinal ? 0 : initial(i);
    } else if (i == 0 || !closes(i)) {
      stop = 0;
    }
    const std::string_view gap = ByteRange{words[i].end, words[i + 1].begin}.in(text);
    const bool goes_on = closes(i + 1) || (stop < 0x80 && gap.empty()) ||
                         (u_islower(initial(i + 1)) && !u_islower(initial(first)));
    const Index breaks = std::ranges::count(gap, '\n');
    bool is_unwrapped = false;
    if (breaks > 0) {
      const Index line = characters_in(
          ByteRange{std::exchange(line_start, words[i + 1].begin), words[i + 1].end}.in(text));
      is_unwrapped = (line < full_line || line > widest_wrap) &&
                     (u_isupper(initial(i + 1)) || !u_isalpha(initial(i + 1)));
    }
    if ((stop != 0 && !goes_on) || breaks > 1 || is_unwrapped) {
      ends.push_back(first = i + 1);
      stop = 0;
    }
  }
  if (!words.empty()) ends.push_back(std::ssize(words));
  return ends;
}

WordRules word_rules_of(const TaggedDataset& data) {
  using namespace detail;
  validate(data);
  Index hyphenated = 0, hyphens = 0, with_clitics = 0, clitics = 0, unspaced = 0, longer = 0;
  for (Index example = 0; example < data.size(); ++example) {
    for (const ByteRange& range : data.tokens[example]) {
      const std::string_view token = range.in(data.texts[example]);
      const auto parts = [&](const WordRules& rules) { return split_words(token, rules).size(); };
      if (is_of_class(character_at(token, 0), LetterClass::unspaced)) {
        ++unspaced;
        longer += parts({}) > 1 ? 1 : 0;
      } else if (token.find('-') != token.npos) {
        hyphens += token == "-" ? 1 : 0;
        hyphenated += parts({.keeps_hyphens = true}) < parts({}) ? 1 : 0;
      } else if (token.find('\'') != token.npos || token.find("’") != token.npos) {
        ++(parts({.keeps_clitics = true}) < parts({}) ? with_clitics : clitics);
      }
    }
  }
  // A hyphen alone is often a dash, and many Chinese words are one character.
  return {2 * hyphenated > hyphens, with_clitics > clitics, 5 * longer > unspaced};
}

}  // namespace heed::datasets
