// Indirect GEMM: matrix products whose operands are read in place, through lists of offsets.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "core/kernels/view.h"

namespace heed::kernels {

// The offsets that three nested loops visit, the outermost first.
struct OffsetGrid {
  std::array<Index, 3> sizes, strides;

  Index size() const { return sizes[0] * sizes[1] * sizes[2]; }

  std::span<const Index> list(Index* offsets, Index first, Index count) const {
    for (Index done = 0; done < count;) {
      const Index line = (first + done) / sizes[2], start = (first + done) % sizes[2];
      const Index base = line / sizes[1] * strides[0] + line % sizes[1] * strides[1];
      const Index end = std::min(sizes[2], start + count - done);
      for (Index i = start; i < end; ++i) offsets[done++] = base + i * strides[2];
    }
    return {offsets, offsets + count};
  }
};

// The vector code. For each row i and column j,
//   c[c_rows[i] + j] = base + sum over k of a[a_rows[i] + a_steps[k]] * b[b_steps[k] + j],
// where the base is c itself, bias[j] or 0. If `depthwise`, a is read j further on, like b and c,
// in whole vectors.
template <class T>
struct OffsetProduct {
  static constexpr Index most_steps = 320;  // One panel of b stays in the L1 cache.

  T* c;
  const T *a, *b, *bias;
  std::span<const Index> c_rows, a_rows, a_steps, b_steps;
  Index columns;
  bool accumulate, depthwise;
};

template <class T>
void multiply_at_offsets(const OffsetProduct<T>& product);

// An OffsetProduct of any size, over the steps [first_step, end_step).
template <class T>
struct GridProduct {
  T* c;
  const T *a, *b, *bias;
  OffsetGrid c_rows, a_rows, a_steps, b_steps;
  Index first_step = 0, end_step = a_steps.size();
};

// Each group has an equal share of the `channels` of a, and of the `columns` of b and c. Only the
// split of the steps affects rounding, and it depends on their number alone.
template <class T>
void indirect_gemm(const std::vector<GridProduct<T>>& products, Index groups, Index channels,
                   Index columns, bool depthwise);

}  // namespace heed::kernels
