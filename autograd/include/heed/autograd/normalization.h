// Layer normalisation and RMS normalisation, as ops.
#pragma once

#include <heed/autograd/detail/on_sequences.h>

#include <optional>

namespace heed {

/// (x - mean) / sqrt(variance + eps) * weight + bias, along the last axis. `weight` and `bias` are
/// [width] or undefined.
Tensor layer_norm(const Tensor& x, const Tensor& weight = {}, const Tensor& bias = {},
                  double eps = 1e-5);
Sequences layer_norm(const Sequences& x, const Tensor& weight = {}, const Tensor& bias = {},
                     double eps = 1e-5);

/// x / sqrt(mean(x^2) + eps) * weight, along the last axis. `weight` is [width] or undefined. As in
/// PyTorch, `eps` is by default the dtype's machine epsilon.
Tensor rms_norm(const Tensor& x, const Tensor& weight = {}, std::optional<double> eps = {});
Sequences rms_norm(const Sequences& x, const Tensor& weight = {}, std::optional<double> eps = {});

}  // namespace heed
