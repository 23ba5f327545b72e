// The axes that several arrays share, innermost first, and as few as their strides allow.
#pragma once

#include <heed/core/shape.h>

#include <array>

namespace heed::kernels {

template <int arrays>
struct LoopNest {
  using Offsets = std::array<Index, arrays>;  // In elements, one for each array.

  LoopNest() { sizes.fill(1); }

  // Adds the next axis outwards, or merges it with the last.
  void add_axis(Index size, const Offsets& steps) {
    if (size == 1) return;
    bool merges = rank > 0;
    for (int k = 0; k < arrays && merges; ++k)
      merges = steps[k] == strides[rank - 1][k] * sizes[rank - 1];
    if (!merges) strides[rank++] = steps;
    sizes[rank - 1] *= size;
  }

  Offsets locate(Index point) const {
    Offsets offsets{};
    for (int axis = 0; point > 0; ++axis) {
      const Index rest = point < sizes[axis] ? 0 : point / sizes[axis];
      for (int k = 0; k < arrays; ++k)
        offsets[k] += (point - rest * sizes[axis]) * strides[axis][k];
      point = rest;
    }
    return offsets;
  }

  int rank = 0;
  std::array<Index, Shape::max_rank> sizes;
  std::array<Offsets, Shape::max_rank> strides{};
};

}  // namespace heed::kernels
