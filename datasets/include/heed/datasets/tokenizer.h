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
  words,       ///< At ICU's word breaks, which also segment Chinese, Japanese and Thai.
  characters,  ///< As a reader sees them, accents included. The gap between words is one " ".
};

/// Splits UTF-8 text into tokens.
///
/// Tokens are NFKC case folded, with curly apostrophes made straight. Each punctuation mark is a
/// token. White space, control characters and HTML's `<br>` only separate tokens.
///
///     Tokenizer()("It’s GOOD!<br />");  // it's, good, !
class Tokenizer {
 public:
  explicit Tokenizer(TokenUnit unit = TokenUnit::words) : unit_(unit) {}
  /// Any number of threads may call at once. Invalid UTF-8 is an error that gives the byte offset.
  std::vector<Token> operator()(std::string_view text) const;

  TokenUnit unit() const { return unit_; }

 private:
  TokenUnit unit_;
};

}  // namespace heed::datasets
