#pragma once

#include <heed/core/dtype.h>

#include <vector>

namespace heed::testing {

// Every list of `length` numbers below `base`.
inline std::vector<std::vector<Index>> every_path(Index length, Index base) {
  if (length == 0) return {{}};
  std::vector<std::vector<Index>> paths;
  for (const std::vector<Index>& start : every_path(length - 1, base)) {
    for (Index last = 0; last < base; ++last) paths.emplace_back(start).push_back(last);
  }
  return paths;
}

}  // namespace heed::testing
