// The text that a published tokeniser's stages hand on, which remembers where its bytes came from.
#pragma once

#include <heed/core/dtype.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/kernels/function_ref.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

class Rewriting;

// Valid UTF-8: a part of the original text, or of a rewriting of it.
struct Passage {
  std::string_view text;
  const Rewriting* whole = nullptr;  // Null for the original.
  Index offset = 0;                  // In the whole.

  Index size() const { return std::ssize(text); }
  Passage part(Index first, Index last) const {
    return {text.substr(first, last - first), whole, offset + first};
  }
  // The characters of the original that this came from. Neighbours never overlap: of the parts of
  // one character, only the last has it.
  std::pair<Index, Index> origin() const;
};

using PassageVisitor = kernels::FunctionRef<void(const Passage&)>;

// A new text, made from `source` from left to right. Each `count` is a number of its bytes.
class Rewriting {
 public:
  explicit Rewriting(const Passage& source) : source_(source) {}

  void keep(Index count) {
    text_.append(source_.text.substr(done_, count));
    done_ += count;
  }
  void replace(Index count, std::string_view replacement);
  void insert(std::string_view text) { replace(0, text); }
  void drop(Index count) { replace(count, ""); }
  // Drops an accent, whose bytes still belong to the character before it.
  void absorb(Index count);

  // Valid while this is.
  Passage result() const { return {text_, this}; }

 private:
  friend struct Passage;

  // The bytes [begin, end) of the new text stand for [source_begin, source_end).
  struct Edit {
    std::uint32_t begin, end, source_begin, source_end;
  };

  void add_edit(Index begin, Index source_begin);
  // What was dropped at `position` lies after a token that ends there, and before one that begins.
  Index source_position(Index position, bool is_end) const;

  Passage source_;
  Index done_ = 0;
  std::string text_;
  std::vector<Edit> edits_;
};

inline void prepend_to(const Passage& passage, std::string_view prefix, PassageVisitor next) {
  Rewriting longer(passage);
  longer.insert(prefix);
  longer.keep(passage.size());
  next(longer.result());
}

}  // namespace heed::datasets::detail
