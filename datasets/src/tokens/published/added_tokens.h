// Finding the tokens that were added to a published tokeniser, as the tokenizers library does.
#pragma once

#include <map>

#include "core/kernels/function_ref.h"
#include "datasets/src/tokens/published/normalizer.h"

namespace heed::datasets::detail {

class AddedTokenFinder {
 public:
  // `spelling` is the token as it stands in the texts to be searched. `token` must outlive this.
  void add(const NormalizedText& spelling, const AddedToken& token);

  // Divides `text` into tokens, leftmost and then longest first, and the characters between them,
  // for which the token is null.
  void split(const NormalizedText& text,
             kernels::FunctionRef<void(const AddedToken*, Index first, Index last)> visit) const;

 private:
  // Of a trie.
  struct Node {
    std::map<std::int32_t, std::size_t> children;
    const AddedToken* token = nullptr;
  };

  // The token that starts at `first`, if any, and where it ends.
  std::pair<const AddedToken*, Index> longest_at(const NormalizedText& text, Index first) const;

  std::vector<Node> nodes_{1};
};

}  // namespace heed::datasets::detail
