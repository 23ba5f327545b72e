// Normalisation of the channels on the last axis, as in [batch, channels], [batch, time, channels],
// [batch, height, width, channels] or Sequences. A weight and a bias are [channels] or undefined.
#pragma once

#include <heed/core/sequences.h>

#include <optional>

namespace heed {

struct BatchNormalizationOptions {
  /// Whether to use the batch's own statistics, and update the running ones. It follows
  /// `is_training()` unless set.
  std::optional<bool> training = {};
  /// running += momentum * (the batch's - running)
  double momentum = 0.1;
  double eps = 1e-5;
};

/// Normalises each channel over all other axes (Ioffe and Szegedy 2015). The running statistics
/// change in place. If both are undefined, the batch's own are always used.
Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                  const Tensor& weight = {}, const Tensor& bias = {},
                  const BatchNormalizationOptions& options = {});
Sequences batch_norm(const Sequences& x, const Tensor& running_mean, const Tensor& running_var,
                     const Tensor& weight = {}, const Tensor& bias = {},
                     const BatchNormalizationOptions& options = {});

/// Normalises each group of channels within each example or sequence (Wu and He 2018).
Tensor group_norm(const Tensor& x, WholeNumber groups, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);
Sequences group_norm(const Sequences& x, WholeNumber groups, const Tensor& weight = {},
                     const Tensor& bias = {}, double eps = 1e-5);

}  // namespace heed
