// The form in which texts are hashed, whole or in part.
#pragma once

#include <heed/core/error.h>
#include <unicode/uchar.h>

#include "datasets/src/io/strings.h"
#include "datasets/src/splits/fingerprints.h"

namespace heed::datasets::detail {

inline constexpr Index texts_per_hashing_task = 64;

// A text's tokens, with nothing between them. Stored fingerprints depend on this.
class FoldedText {
 public:
  // Between two tokens: the bytes before it with and without punctuation, and the words.
  struct Place {
    std::size_t folded = 0, bare = 0;
    Index words = 0;
  };

  // Tells whether the token is a word.
  bool append(std::string_view token) {
    folded_ += token;
    bool is_word = false;
    for (Index begin = 0, end = 0; begin < std::ssize(token); begin = end) {
      if (u_ispunct(next_character(token, end)) != 0) continue;
      bare_ += token.substr(begin, end - begin);
      is_word = is_word || begin == 0;
    }
    words_ += is_word ? 1 : 0;
    return is_word;
  }

  Place end() const { return {folded_.size(), bare_.size(), words_}; }

  Fingerprint fingerprint(const Place& from, const Place& to) const {
    // Longer texts that differ only in punctuation are copies. Shorter ones may be "1.5" and "15".
    constexpr std::size_t least_distinctive_bytes = 24;
    return hash_of(to.bare - from.bare >= least_distinctive_bytes
                       ? std::string_view(bare_).substr(from.bare, to.bare - from.bare)
                       : std::string_view(folded_).substr(from.folded, to.folded - from.folded));
  }

 private:
  std::string folded_, bare_;
  Index words_ = 0;
};

// What `read` returns. Its error says which text it was.
template <class Read>
auto naming_text(Index position, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error("text {}: {}", position + 1, error.what());
  }
}

}  // namespace heed::datasets::detail
