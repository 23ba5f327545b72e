#pragma once

#include <heed/core/dtype.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace heed::datasets::detail {

// FNV-1a: cheap on keys of a few bytes. It takes views, so a look-up makes no string.
struct TokenHash {
  using is_transparent = void;

  std::size_t operator()(std::string_view token) const {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : token) hash = (hash ^ byte) * 0x100000001b3;
    return hash;
  }
};

// A count or an id for each token.
using TokenMap = std::unordered_map<std::string, Index, TokenHash, std::equal_to<>>;

inline void add_count(TokenMap& counts, std::string_view token, Index count) {
  const auto found = counts.find(token);
  if (found == counts.end()) {
    counts.emplace(token, count);
  } else {
    found->second += count;
  }
}

// The commonest first and ties in byte order, as far as `max_size` (0: any) has room for beside
// `special_count` ids.
inline std::vector<std::string> commonest(const TokenMap& counts, Index min_count, Index max_size,
                                          Index special_count) {
  std::vector<std::pair<Index, std::string_view>> ranked;  // Negated, so the commonest sort first.
  for (const auto& [token, count] : counts) {
    if (count >= min_count) ranked.emplace_back(-count, token);
  }
  std::sort(ranked.begin(), ranked.end());
  if (max_size != 0) ranked.resize(std::min(std::ssize(ranked), max_size - special_count));
  std::vector<std::string> tokens;
  tokens.reserve(ranked.size());
  for (const auto& entry : ranked) tokens.emplace_back(entry.second);
  return tokens;
}

}  // namespace heed::datasets::detail
