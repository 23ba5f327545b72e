// Matrix products in 8-bit integers, on the calling thread. The sums are exact, so they are the
// same on every CPU and beside any other rows.
#pragma once

#include <cstdint>
#include <span>

#include "core/kernels/instruction_set.h"
#include "core/kernels/view.h"

namespace heed::kernels {

// Weights [outputs, depth] are stored as [outputs / 16, depth / 4, 16, 4], padded with zeros. One
// cache line then has 4 consecutive weights of each of 16 outputs, as a dot instruction takes them.
inline constexpr Index int8_group = 16, int8_step = 4;
// Keeps a sum of products of 254 by 128 within 32 bits.
inline constexpr Index int8_most_depth = 1 << 16;

// Sets `steps` to whole numbers within ±127, and returns their scale: NaN if a value is not finite.
float quantize_weights(std::int8_t* steps, const float* values, Index count);

struct Int8Weights {
  const std::int8_t* steps;
  const float* scales;       // [outputs]
  const std::int32_t* sums;  // [outputs], of the steps
  const float* bias;         // [outputs], or null
};

// Sets `sums` for `groups` groups of `depth` weights an output.
void sum_int8_weights(std::int32_t* sums, const std::int8_t* steps, Index groups, Index depth);

// y = x W^T + bias. Rows are contiguous, and y has whole groups of columns. Each row of x is
// rounded to 254 levels between its extremes. A row with outliers, which would leave the rest too
// few levels, adds a second product, of its rounding errors. A row that is not finite gives NaN.
void multiply_int8(Matrix<float> y, Matrix<const float> x, const Int8Weights& weights,
                   bool uses_dot = has_int8_dot());

}  // namespace heed::kernels
