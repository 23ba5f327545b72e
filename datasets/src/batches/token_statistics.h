#pragma once

#include <heed/datasets/token_statistics.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace heed::datasets::detail {

// From each text's count of tokens, and of unknown ones.
inline TokenStatistics statistics_of(std::vector<Index> lengths, const std::vector<Index>& unknown,
                                     Index max_length) {
  if (lengths.empty()) return {};
  std::sort(lengths.begin(), lengths.end());
  const auto first_cut = std::upper_bound(lengths.begin(), lengths.end(), max_length);
  return {.tokens = std::reduce(lengths.begin(), lengths.end()),
          .unknown_tokens = std::reduce(unknown.begin(), unknown.end()),
          .median_length = lengths[lengths.size() / 2],
          .longest = lengths.back(),
          .too_long = max_length == 0 ? 0 : lengths.end() - first_cut};
}

}  // namespace heed::datasets::detail
