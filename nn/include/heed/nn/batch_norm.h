// Batch normalisation, as a layer.
#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/detail/running_statistics.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

struct BatchNormOptions {
  double eps = 1e-5;
  /// running += momentum * (the batch's - running). With `std::nullopt`, all batches count alike.
  std::optional<double> momentum = 0.1;
  /// Whether there are a weight and a bias.
  bool affine = true;
  /// Without running statistics, every batch is normalised by its own.
  bool track_running_stats = true;
  /// Whether freezing the weight and the bias also makes the layer keep to its running statistics.
  /// In PyTorch it does not.
  bool freeze_running_stats = true;
};

/// Normalises each channel of the last axis over all other axes (Ioffe and Szegedy 2015): by the
/// batch's statistics while `is_training()`, and otherwise by their running averages. Parameters:
/// `weight` and `bias`. Buffers: `running_mean`, `running_var` and `num_batches_tracked`.
class BatchNorm : Layer {
 public:
  BatchNorm(const Scope& scope, Index channels, const BatchNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  Sequences operator()(const Sequences& x) const;

  /// Each is [channels], or undefined if there is none.
  const Tensor& weight() const { return weight_; }
  const Tensor& bias() const { return bias_; }
  const Tensor& running_mean() const { return running_.mean; }
  const Tensor& running_var() const { return running_.variance; }

 private:
  Index channels_;
  BatchNormOptions options_;
  Tensor weight_, bias_;
  detail::RunningStatistics running_;
};

}  // namespace heed::nn
