// The first stage of a published tokeniser: a text in normal form that remembers its origin.
#pragma once

#include <heed/datasets/vocabulary.h>

#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets::detail {

class NormalizedText {
 public:
  // `character` comes from the bytes [begin, end) of the original.
  void append(std::int32_t character, Index begin, Index end);
  // An accent that was stripped still belongs to the character before it.
  void stretch_to(Index end) {
    if (!characters_.empty()) characters_.back().end = end;
  }

  // All positions count characters.
  Index size() const { return std::ssize(characters_); }
  std::int32_t operator[](Index position) const { return characters_[position].code; }
  std::string_view utf8(Index first, Index last) const {
    return std::string_view(bytes_).substr(offset(first), offset(last) - offset(first));
  }
  // The bytes of the original that [first, last) came from. Neighbours never overlap.
  std::pair<Index, Index> origin(Index first, Index last) const {
    const Index end = characters_[last - 1].end;
    return {characters_[first].begin, last < size() ? std::min(end, characters_[last].begin) : end};
  }

 private:
  struct Character {
    std::int32_t code;
    std::size_t offset;  // In `bytes_`.
    Index begin, end;
  };

  std::size_t offset(Index position) const {
    return position < size() ? characters_[position].offset : bytes_.size();
  }

  std::string bytes_;
  std::vector<Character> characters_;
};

// The characters as they are. Invalid UTF-8 is an error that gives the byte offset.
NormalizedText unchanged_text(std::string_view text);

// BERT's normaliser, on the characters [first, last): no control characters, a plain space for any
// white space and on each side of an ideograph, and the case and accents that `options` ask for.
NormalizedText bert_normalized(const NormalizedText& text, Index first, Index last,
                               const WordPieceOptions& options);

}  // namespace heed::datasets::detail
