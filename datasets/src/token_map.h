#pragma once

#include <heed/core/dtype.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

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

}  // namespace heed::datasets::detail
