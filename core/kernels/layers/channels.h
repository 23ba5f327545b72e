// Vector code that treats each channel of contiguous channels-last data alike: pooling, and the
// sums and affine maps of batch and group normalisation.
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

// Down each column, adds u to `sums` and u * (x - centre) to `products`, where u is `grad`, which
// is laid out like x, or x - centre if that is null.
template <class T>
void add_channel_sums(T* sums, T* products, Matrix<const T> x, const T* centre, const T* grad);

// One value for each column.
template <class T>
struct ChannelMap {
  const T *centre, *scale, *shift, *grad_scale;
};

// y = (x - centre) * scale + shift, plus grad * grad_scale unless `grad` is null.
template <class T>
void map_channels(T* y, Matrix<const T> x, const T* grad, ChannelMap<T> map);

}  // namespace heed::kernels
