#include "datasets/src/tokens/published/added_tokens.h"

#include <unicode/uchar.h>

namespace heed::datasets::detail {
namespace {

// A regular expression's \w.
bool is_word_character_at(const NormalizedText& text, Index position) {
  if (position < 0 || position >= text.size()) return false;
  const UChar32 c = text[position];
  return u_isUAlphabetic(c) || u_hasBinaryProperty(c, UCHAR_JOIN_CONTROL) ||
         (U_GET_GC_MASK(c) & (U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK)) != 0;
}

}  // namespace

void AddedTokenFinder::add(const NormalizedText& spelling, const AddedToken& token) {
  std::size_t node = 0;
  for (Index at = 0; at < spelling.size(); ++at) {
    node = nodes_[node].children.emplace(spelling[at], nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.emplace_back();
  }
  if (nodes_[node].token == nullptr) nodes_[node].token = &token;
}

std::pair<const AddedToken*, Index> AddedTokenFinder::longest_at(const NormalizedText& text,
                                                                 Index first) const {
  std::pair<const AddedToken*, Index> longest{nullptr, first + 1};
  const Node* node = nodes_.data();
  for (Index at = first; at < text.size() && node->children.contains(text[at]); ++at) {
    node = &nodes_[node->children.at(text[at])];
    if (node->token != nullptr) longest = {node->token, at + 1};
  }
  return longest;
}

void AddedTokenFinder::split(
    const NormalizedText& text,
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

}  // namespace heed::datasets::detail
