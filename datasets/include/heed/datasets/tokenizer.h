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

/// Splits UTF-8 text at ICU's word breaks, which also segment Chinese, Japanese and Thai.
///
/// Tokens are NFKC case folded, with curly apostrophes made straight. Each punctuation mark is a
/// token. White space, control characters and HTML's `<br>` only separate tokens.
///
///     Tokenizer()("It’s GOOD!<br />");  // it's, good, !
class Tokenizer {
 public:
  /// Any number of threads may call at once. Invalid UTF-8 is an error that gives the byte offset.
  std::vector<Token> operator()(std::string_view text) const;
};

}  // namespace heed::datasets
