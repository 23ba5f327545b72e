#pragma once

#include <heed/autograd/detail/on_sequences.h>

namespace heed {

/// (x - mean) / sqrt(variance + eps) * weight + bias, along the last axis. `weight` and `bias` are
/// [width] or undefined.
Tensor layer_norm(const Tensor& x, const Tensor& weight = {}, const Tensor& bias = {},
                  double eps = 1e-5);
Sequences layer_norm(const Sequences& x, const Tensor& weight = {}, const Tensor& bias = {},
                     double eps = 1e-5);

}  // namespace heed
