// One-dimensional convolution, as a layer.
#pragma once

#include <heed/autograd/windows.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

struct Conv1DOptions {
  Index stride = 1;
  Index dilation = 1;
  Padding1D padding = 0;
  bool bias = true;
  /// By default, both are uniform in ±1 / sqrt(in / groups * size).
  Initializer weight_init = {};
  Initializer bias_init = {};
  /// Each group of filters sees only its own share of the channels.
  Index groups = 1;
};

/// Convolution along time, with channels last. Parameters: `weight` [out, in / groups, size] and
/// `bias` [out].
class Conv1D : Layer {
 public:
  Conv1D(const Scope& scope, Index in, Index out, Index size, const Conv1DOptions& options = {});

  Sequences operator()(const Sequences& x) const;
  Tensor operator()(const Tensor& x) const;

  const Tensor& weight() const { return weight_; }
  /// Undefined if there is none.
  const Tensor& bias() const { return bias_; }

 private:
  Tensor weight_, bias_;
  Convolution1DOptions options_;
};

}  // namespace heed::nn
