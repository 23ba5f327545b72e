// Two-dimensional convolution and its transpose, as layers.
#pragma once

#include <heed/autograd/images.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

struct Conv2DOptions {
  Size2D stride = 1;
  Padding2D padding = 0;
  Size2D dilation = 1;
  Index groups = 1;
  bool bias = true;
  /// By default, both are uniform in ±1 / sqrt(the elements of `weight[0]`).
  Initializer weight_init = {};
  Initializer bias_init = {};
};

/// Convolution of images [batch, height, width, in]. Parameters: `weight`
/// [out, in / groups, height, width] and `bias` [out].
class Conv2D : Layer {
 public:
  Conv2D(const Scope& scope, Index in, Index out, Size2D size, const Conv2DOptions& options = {});

  Tensor operator()(const Tensor& x) const { return conv2d(x, weight_, bias_, options_); }

  const Tensor& weight() const { return weight_; }
  /// Undefined if there is none.
  const Tensor& bias() const { return bias_; }

 private:
  Tensor weight_, bias_;
  Convolution2DOptions options_;
};

struct ConvTranspose2DOptions {
  Size2D stride = 1;
  Size2D padding = 0;
  Size2D output_padding = 0;
  Size2D dilation = 1;
  Index groups = 1;
  bool bias = true;
  /// As for Conv2D.
  Initializer weight_init = {};
  Initializer bias_init = {};
};

/// Transposed convolution, which enlarges images by its stride. Parameters: `weight`
/// [in, out / groups, height, width] and `bias` [out].
class ConvTranspose2D : Layer {
 public:
  ConvTranspose2D(const Scope& scope, Index in, Index out, Size2D size,
                  const ConvTranspose2DOptions& options = {});

  Tensor operator()(const Tensor& x) const { return conv_transpose2d(x, weight_, bias_, options_); }

  const Tensor& weight() const { return weight_; }
  /// Undefined if there is none.
  const Tensor& bias() const { return bias_; }

 private:
  Tensor weight_, bias_;
  TransposedConvolution2DOptions options_;
};

}  // namespace heed::nn
