// Pooling of contiguous channels-last images, a vector of channels at a time.
#pragma once

#include <span>

#include "core/kernels/view.h"

namespace heed::kernels {

// The positions first, first + step, ... along one axis, and its factor of an average's divisor.
struct PoolSpan {
  Index first, count, step, divisor;
};

// Each window's pixels are numbered in row-major order, and `choices` holds one such number for
// each element of y.
enum class Pooling {
  largest,  // y = the largest of x, and choices = where. NaN wins, and among equals the first.
  gather,   // y = the chosen one of x; or, with null choices, the average.
  scatter,  // The transpose of `gather`, added to x.
};

// One row of windows on one image.
template <class T>
struct PoolRow {
  Pooling kind;
  T *y, *choices;  // [columns, channels]
  T* x;            // [height, width, channels]
  Index width, channels;
  PoolSpan rows;
  std::span<const PoolSpan> columns;
};

template <class T>
void pool_row(const PoolRow<T>& row);

}  // namespace heed::kernels
