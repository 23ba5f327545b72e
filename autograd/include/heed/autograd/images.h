// Convolutions of images, which are [batch, height, width, channels]: channels come last, unlike
// PyTorch's. Weights have PyTorch's layouts.
#pragma once

#include <heed/autograd/windows.h>

namespace heed {

/// One number for both directions, or `{height, width}`.
struct Size2D {
  template <detail::IntegerOrEnum T>
  Size2D(T both) : height(both), width(both) {}
  Size2D(WholeNumber height, WholeNumber width) : height(height), width(width) {}

  Index height, width;
};

/// How many zeros go on each side, as a Size2D does it; or a rule, such as `Padding::same`.
struct Padding2D {
  template <detail::IntegerOrEnum T>
  Padding2D(T both) : zeros(both) {}
  Padding2D(WholeNumber height, WholeNumber width) : zeros(height, width) {}
  Padding2D(Padding rule) : rule(rule) {}

  Size2D zeros = 0;
  Padding rule = Padding::valid;
};

struct Convolution2DOptions {
  Size2D stride = 1;
  Padding2D padding = 0;
  Size2D dilation = 1;
  /// Each group of filters sees only its own share of the channels. One for each is depthwise.
  Index groups = 1;
};

/// `weight` is [out, in / groups, height, width], and `bias` [out] or undefined.
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const Convolution2DOptions& options = {});

struct TransposedConvolution2DOptions {
  Size2D stride = 1;
  /// Rows and columns that are cut from each side of the result.
  Size2D padding = 0;
  /// Rows and columns that are added at the bottom and the right.
  Size2D output_padding = 0;
  Size2D dilation = 1;
  Index groups = 1;
};

/// The gradient of `conv2d` for its input. `weight` is [in, out / groups, height, width].
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const TransposedConvolution2DOptions& options = {});

}  // namespace heed
