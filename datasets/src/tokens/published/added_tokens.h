// Finding the tokens that were added to a published tokeniser, as the tokenizers library does.
#pragma once

#include <unicode/uchar.h>

#include <map>

#include "core/kernels/function_ref.h"
#include "datasets/src/tokens/published/normalizer.h"

namespace heed::datasets::detail {

class AddedTokenFinder {
 public:
  // `spelling` is the token as it stands in the texts to be searched. `token` must outlive this.
  void add(const NormalizedText& spelling, const AddedToken& token) {
    std::size_t node = 0;
    for (Index at = 0; at < spelling.size(); ++at) {
      node = nodes_[node].children.emplace(spelling[at], nodes_.size()).first->second;
      if (node == nodes_.size()) nodes_.emplace_back();
    }
    if (nodes_[node].token == nullptr) nodes_[node].token = &token;
  }

  // Divides `text` into tokens, leftmost and then longest first, and the characters between them,
  // for which the token is null.
  void split(const NormalizedText& text,
             kernels::FunctionRef<void(const AddedToken*, Index first, Index last)> visit) const {
    Index done = 0;
    for (Index first = 0; first < text.size();) {
      const auto [token, last] = longest_at(text, first);
      const bool is_in_word =
          token != nullptr && token->single_word &&
          (is_word_character_at(text, first - 1) || is_word_character_at(text, last));
      if (token != nullptr && !is_in_word) {
        visit(nullptr, done, first);
        visit(token, first, last);
        done = last;
      }
      first = last;
    }
    visit(nullptr, done, text.size());
  }

 private:
  // A regular expression's \w.
  static bool is_word_character_at(const NormalizedText& text, Index position) {
    if (position < 0 || position >= text.size()) return false;
    const UChar32 c = text[position];
    return u_isUAlphabetic(c) || u_hasBinaryProperty(c, UCHAR_JOIN_CONTROL) ||
           (U_GET_GC_MASK(c) & (U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK)) != 0;
  }

  // Of a trie.
  struct Node {
    std::map<std::int32_t, std::size_t> children;
    const AddedToken* token = nullptr;
  };

  // The token that starts at `first`, if any, and where it ends.
  std::pair<const AddedToken*, Index> longest_at(const NormalizedText& text, Index first) const {
    std::pair<const AddedToken*, Index> longest{nullptr, first + 1};
    const Node* node = nodes_.data();
    for (Index at = first; at < text.size() && node->children.contains(text[at]); ++at) {
      node = &nodes_[node->children.at(text[at])];
      if (node->token != nullptr) longest = {node->token, at + 1};
    }
    return longest;
  }

  std::vector<Node> nodes_{1};
};

}  // namespace heed::datasets::detail
