// The softmax of one contiguous row, in place and on the calling thread.
#pragma once

#include <heed/core/dtype.h>

namespace heed::kernels {

// A row's length is a multiple of this, so that there is no tail. Scores of -inf fill it out.
inline constexpr Index softmax_row_unit = 16;

// row = softmax(scale * row), for a positive scale.
template <class T>
void softmax_row(T* row, Index count, T scale);

// Turns the gradient of that softmax's `result` into the gradient of its input.
template <class T>
void softmax_row_backward(T* grad, const T* result, Index count, T scale);

}  // namespace heed::kernels
