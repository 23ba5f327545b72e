// Group and instance normalisation, as a layer.
#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

struct GroupNormOptions {
  double eps = 1e-5;
  /// Whether there are a weight and a bias.
  bool affine = true;
};

/// Normalises each group of the last axis's channels within each example or sequence (Wu and He
/// 2018). A group for each channel is instance normalisation. Parameters: `weight` and `bias`.
class GroupNorm : Layer {
 public:
  GroupNorm(const Scope& scope, Index groups, Index channels, const GroupNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  Sequences operator()(const Sequences& x) const;

  /// Each is [channels], or undefined if there is none.
  const Tensor& weight() const { return weight_; }
  const Tensor& bias() const { return bias_; }

 private:
  Index groups_, channels_;
  double eps_;
  Tensor weight_, bias_;
};

}  // namespace heed::nn
