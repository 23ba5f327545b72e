// Matrix multiplication.
#pragma once

#include <heed/autograd/detail/on_sequences.h>

namespace heed {

/// As in NumPy: leading axes are a batch and broadcast, and a vector acts as a row on the left and
/// as a column on the right.
Tensor matmul(const Tensor& left, const Tensor& right);

/// Each token times one matrix or vector.
Sequences matmul(const Sequences& left, const Tensor& right);

/// x [..., in] times the transpose of weight [out, in], plus bias [out] if there is one.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});
Sequences linear(const Sequences& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace heed
