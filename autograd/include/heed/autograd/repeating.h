// Copies of a tensor's elements, repeated or rotated.
#pragma once

#include <heed/core/tensor.h>

namespace heed {

/// Tiles `x`, `counts[i]` times along axis i: [1, 2] twice is [1, 2, 1, 2]. Further counts at the
/// front make new axes.
Tensor repeat(const Tensor& x, const Shape& counts);

/// Repeats each entry where it stands: [1, 2] twice is [1, 1, 2, 2]. `counts` is i64, with one for
/// each entry or one for all. Without an axis, `x` is flattened first.
Tensor repeat_interleave(const Tensor& x, WholeNumber count, Axis axis);
Tensor repeat_interleave(const Tensor& x, const Tensor& counts, Axis axis);
Tensor repeat_interleave(const Tensor& x, WholeNumber count);
Tensor repeat_interleave(const Tensor& x, const Tensor& counts);

/// Moves the entries along each axis by its shift, and those that fall off wrap around: [1, 2, 3]
/// by 1 is [3, 1, 2]. Without axes, the elements move in row-major order.
Tensor roll(const Tensor& x, const Shape& shifts, const Axes& axes);
Tensor roll(const Tensor& x, WholeNumber shift);

}  // namespace heed
