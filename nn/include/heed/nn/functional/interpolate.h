// Resizing images [batch, height, width, channels].
#pragma once

#include <heed/autograd/images.h>

namespace heed {

enum class Interpolation { nearest, bilinear, bicubic };

struct InterpolateOptions {
  Interpolation mode = Interpolation::nearest;
  /// Lines up the centres of the corner pixels, rather than the images' edges. Not for `nearest`.
  bool align_corners = false;
};

/// Resizes images to `size`, as PyTorch's `interpolate` does without `antialias`.
///
///     interpolate(x, {2 * x.size(1), 2 * x.size(2)}, {.mode = Interpolation::bilinear})
Tensor interpolate(const Tensor& x, Size2D size, const InterpolateOptions& options = {});

/// Repeats each pixel `scale` times.
Tensor upsample_nearest2d(const Tensor& x, Size2D scale);

}  // namespace heed
