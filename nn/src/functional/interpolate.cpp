// Each mode is separable: along one axis at a time, a pixel is a weighted sum of 1, 2 or 4 others.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/repeating.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/nn/functional/interpolate.h>

#include "core/internal/window_checks.h"

namespace heed {
namespace {

// Cubic convolution (Keys 1981), with PyTorch's a, for distances from 0 to 2.
Tensor cubic_weights(const Tensor& d) {
  constexpr double a = -0.75;
  return where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4));
}

Tensor resized_along(const Tensor& x, int axis, Index size, const InterpolateOptions& options) {
  const Index length = x.size(axis);
  const auto pixels_at = [&](const Tensor& positions) {
    return index_select(x, axis, minimum(maximum(cast(positions, DType::i64), 0), length - 1));
  };
  const double scale = static_cast<double>(length) / static_cast<double>(size);
  // In f32, as PyTorch has it: some positions fall on a pixel's very edge.
  if (options.mode == Interpolation::nearest) return pixels_at(arange(size, DType::f32) * scale);

  const Tensor centres = options.align_corners
                             ? linspace(0, static_cast<double>(length - 1), size, DType::f64)
                             : (arange(size, DType::f64) + 0.5) * scale - 0.5;
  const int reach = options.mode == Interpolation::bicubic ? 2 : 1;
  Tensor y;
  for (int tap = 1 - reach; tap <= reach; ++tap) {
    const Tensor positions = floor(centres) + tap, distances = abs(centres - positions);
    const Tensor weights = cast(reach == 2 ? cubic_weights(distances) : 1 - distances, x.dtype());
    const Tensor term = pixels_at(positions) * reshape(weights, Shape{1, 1, 1, 1}.with(axis, size));
    y = y.defined() ? y + term : term;
  }
  return y;
}

}  // namespace

Tensor interpolate(const Tensor& x, Size2D size, const InterpolateOptions& options) {
  detail::check_images("interpolate", x);
  detail::check_window_2d("interpolate", "size", size);
  if (options.align_corners && options.mode == Interpolation::nearest)
    throw Error("interpolate: `align_corners` needs the `mode` bilinear or bicubic");
  return resized_along(resized_along(x, 2, size.width, options), 1, size.height, options);
}

Tensor upsample_nearest2d(const Tensor& x, Size2D scale) {
  detail::check_images("upsample_nearest2d", x);
  detail::check_window_2d("upsample_nearest2d", "scale", scale);
  return repeat_interleave(repeat_interleave(x, scale.width, 2), scale.height, 1);
}

}  // namespace heed
