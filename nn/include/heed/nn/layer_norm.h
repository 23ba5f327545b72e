// Layer normalisation and RMS normalisation, as layers.
#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/parameters.h>

#include <optional>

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

struct RMSNormOptions {
  /// By default the dtype's machine epsilon, as in PyTorch.
  std::optional<double> eps = {};
};

/// Divides the last axis by its root mean square (Zhang and Sennrich 2019). Parameter: `weight`
/// [width]. For none, call `rms_norm(x)`.
class RMSNorm : Layer {
 public:
  RMSNorm(const Scope& scope, Index width, const RMSNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  Sequences operator()(const Sequences& x) const;

  const Tensor& weight() const { return weight_; }

 private:
  Tensor weight_;
  std::optional<double> eps_;
};

}  // namespace heed::nn
