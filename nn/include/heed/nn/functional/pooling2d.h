// Pooling of images, which are [batch, height, width, channels].
#pragma once

#include <heed/autograd/images.h>

namespace heed {

struct Pool2DOptions {
  /// 0 means the window's size.
  Size2D stride = 0;
  /// At most half a window. It never wins a maximum.
  Size2D padding = 0;
  Size2D dilation = 1;
  /// Keeps a last window that the image does not fill.
  bool ceil_mode = false;
  /// Whether an average counts the padding as zeros.
  bool count_include_pad = true;
};

/// NaN wins; among equals the first does, and takes the whole gradient.
Tensor max_pool2d(const Tensor& x, Size2D size, const Pool2DOptions& options = {});
Tensor avg_pool2d(const Tensor& x, Size2D size, const Pool2DOptions& options = {});

/// Pools images of any size to `output`.
Tensor adaptive_max_pool2d(const Tensor& x, Size2D output);
Tensor adaptive_avg_pool2d(const Tensor& x, Size2D output);

/// Over each whole image: [batch, channels].
Tensor global_max_pool2d(const Tensor& x);
Tensor global_avg_pool2d(const Tensor& x);

}  // namespace heed
