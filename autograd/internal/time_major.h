// A batch's tokens in the order of time, for a recurrence that is composed of plain ops. The
// longest sequence comes first, so those that are active at a step are the first so many.
#pragma once

#include <algorithm>
#include <numeric>

#include "core/internal/tensor_access.h"

namespace heed::detail {

// Undoes `pick_rows` for an order that has every row once.
inline Tensor restored(const Tensor& x, const std::vector<Index>& order) {
  std::vector<Index> inverse(order.size());
  for (Index i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return pick_rows("index_select", x, std::move(inverse));
}

struct TimeMajor {
  explicit TimeMajor(const std::vector<Index>& offsets, bool reverse = false)
      : sequences(offsets.size() - 1) {
    const auto length = [&](Index i) { return offsets[i + 1] - offsets[i]; };
    std::iota(sequences.begin(), sequences.end(), 0);
    std::ranges::stable_sort(sequences, std::greater(), length);
    for (Index t = 0; std::ssize(tokens) < offsets.back(); ++t) {
      Index& count = active.emplace_back(0);
      for (; count < std::ssize(sequences) && length(sequences[count]) > t; ++count) {
        const Index i = sequences[count];
        tokens.push_back(reverse ? offsets[i + 1] - 1 - t : offsets[i] + t);
      }
    }
  }

  std::vector<Index> sequences, tokens;
  std::vector<Index> active;  // How many sequences, at each step.
};

}  // namespace heed::detail
