#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

struct LayerNormOptions {
  double eps = 1e-5;
  bool bias = true;
};

/// Normalises the last axis (Ba et al. 2016). Parameters: `weight` and `bias`, both [width].
/// For none, call `layer_norm(x)`.
class LayerNorm : Layer {
 public:
  LayerNorm(const Scope& scope, Index width, const LayerNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  Sequences operator()(const Sequences& x) const;

  const Tensor& weight() const { return weight_; }
  /// Undefined if there is none.
  const Tensor& bias() const { return bias_; }

 private:
  Tensor weight_, bias_;
  double eps_;
};

}  // namespace heed::nn
