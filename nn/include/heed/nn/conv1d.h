// One-dimensional convolution and its transpose, as layers.
#pragma once

#include <heed/autograd/windows.h>
#include <heed/nn/functional/conv_transpose1d.h>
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

struct ConvTranspose1DOptions {
  Index stride = 1;
  Index padding = 0;
  Index output_padding = 0;
  Index dilation = 1;
  Index groups = 1;
  bool bias = true;
  /// By default, both are uniform in ±1 / sqrt(out / groups * size).
  Initializer weight_init = {};
  Initializer bias_init = {};
};

/// Transposed convolution along time, with channels last. Parameters: `weight`
/// [in, out / groups, size] and `bias` [out].
class ConvTranspose1D : Layer {
 public:
  ConvTranspose1D(const Scope& scope, Index in, Index out, Index size,
                  const ConvTranspose1DOptions& options = {});

  Sequences operator()(const Sequences& x) const;
  Tensor operator()(const Tensor& x) const;

  const Tensor& weight() const { return weight_; }
  /// Undefined if there is none.
  const Tensor& bias() const { return bias_; }

 private:
  Tensor weight_, bias_;
  TransposedConvolution1DOptions options_;
};

}  // namespace heed::nn
