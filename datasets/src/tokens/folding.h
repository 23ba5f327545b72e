// One spelling for all that a reader takes to be the same, and the classes of characters.
#pragma once

#include <unicode/uchar.h>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

void append_character(std::string& text, UChar32 character);

inline bool is_mark(UChar32 character) { return (U_GET_GC_MASK(character) & U_GC_M_MASK) != 0; }

// A word is a run of letters and digits of one class, with their marks. The unspaced class is
// Chinese, Japanese, Thai and their like, and Korean, whose particles attach to foreign words.
enum class LetterClass { none, spaced, unspaced };
LetterClass letter_class(UChar32 character);

// A folded text that remembers where each byte came from.
class FoldedSpelling {
 public:
  // `text` is valid UTF-8.
  explicit FoldedSpelling(std::string_view text);

  const std::string& text() const { return text_; }
  // The original's offsets for a range of `text()`. If several ranges divide one character, the
  // last has its bytes.
  Index original_begin(Index begin) const { return origins_[begin].first; }
  Index original_end(Index end) const { return origins_[end - 1].second; }

 private:
  void add_cluster(std::string_view cluster, Index begin);
  void add(UChar32 character, Index begin);

  std::string text_;
  std::vector<std::pair<std::int32_t, std::int32_t>> origins_;
};

// In a folded word of both Latin and Cyrillic letters, respells the fewer as their look-alikes.
std::string in_one_alphabet(std::string_view word);

}  // namespace heed::datasets::detail
