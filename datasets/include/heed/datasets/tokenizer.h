// Splitting text into words or characters, with no ids.
#pragma once

#include <heed/core/dtype.h>

#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

struct Token {
  std::string text = {};  ///< Normalised, and never empty.
  Index begin = 0;        ///< The bytes [begin, end) of the original. Tokens never overlap.
  Index end = 0;

  bool operator==(const Token&) const = default;
};

enum class TokenUnit {
  words,       ///< Chinese, Japanese and Thai are segmented with ICU's dictionaries.
  characters,  ///< As a reader sees them, accents included. The gap between words is one " ".
};

/// A vocabulary keeps the rules that it was built with.
enum class TokenRules {
  v1 = 1,  ///< Release 1.0's: ICU's word breaks, and then NFKC case folding.
  v2 = 2,
};

/// Splits UTF-8 text into tokens.
///
/// Spellings that a reader takes for one word give one token, whatever their case, Unicode form,
/// apostrophes, invisible characters, optional vowel signs or digits. Each punctuation mark is a
/// token. White space, control characters and HTML's `<br>` only separate tokens.
///
///     Tokenizer()("It’s GOOD!<br />");  // it's, good, !
class Tokenizer {
 public:
  explicit Tokenizer(TokenUnit unit = TokenUnit::words, TokenRules rules = TokenRules::v2)
      : unit_(unit), rules_(rules) {}
  /// Any number of threads may call at once. Invalid UTF-8 is an error that gives the byte offset.
  /// Where several tokens divide one character, such as "…", the last has its bytes.
  std::vector<Token> operator()(std::string_view text) const;

  TokenUnit unit() const { return unit_; }
  TokenRules rules() const { return rules_; }

 private:
  TokenUnit unit_;
  TokenRules rules_;
};

}  // namespace heed::datasets
