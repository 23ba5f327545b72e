// Words and sentences as a tagger's training data has them, with nothing folded or left out.
#pragma once

#include <heed/core/dtype.h>

#include <span>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// The bytes [begin, end) of a text.
struct ByteRange {
  Index begin = 0;
  Index end = 0;

  std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
  bool operator==(const ByteRange&) const = default;
};

/// The points on which corpora differ.
struct WordRules {
  bool keeps_hyphens = false;  ///< "well-known" is one word, and not three.
  bool keeps_clitics = false;  ///< "John's", "don't" and "l'eau" are one word each, and not two.
  bool uses_dictionary =
      false;  ///< Chinese, Japanese, Korean and Thai go by words, not characters.

  bool operator==(const WordRules&) const = default;
};

/// Words and punctuation marks, in linear time. Numbers, abbreviations, web and e-mail addresses,
/// `@names` and `#topics` stay whole. Invalid UTF-8 is an error that gives the byte offset.
///
///     split_words("Dr. Lee's in the U.S.!");  // Dr., Lee, 's, in, the, U.S., !
std::vector<ByteRange> split_words(std::string_view text, const WordRules& rules = {});

/// For each sentence, the position in `words` after its last. A blank line also ends one, and so
/// does a line break that is not there to wrap the text.
std::vector<Index> split_sentences(std::string_view text, std::span<const ByteRange> words);

namespace detail {

struct Letter {
  enum Kind { lower, upper, caseless, digit, symbol, kinds };

  char32_t folded;  ///< In lower case, and "0" for any digit.
  Kind kind;
};

/// One for each code point of the word in its composed form (NFC).
std::vector<Letter> letters_of(std::string_view word);

}  // namespace detail
}  // namespace heed::datasets
