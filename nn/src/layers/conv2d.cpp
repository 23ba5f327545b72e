#include <heed/nn/conv2d.h>

#include "core/internal/window_checks.h"
#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

template <class Options>
void check_filters(const char* layer, Index in, Index out, Size2D size, Size2D padding,
                   const Options& options) {
  for (const Index channels : {in, out}) {
    detail::check_positive(layer, "the number of channels", channels);
    detail::check_groups(layer, options.groups, "channels", channels);
  }
  detail::check_window_2d(layer, "size", size);
  detail::check_window_2d(layer, "stride", options.stride);
  detail::check_window_2d(layer, "padding", padding, 0);
  detail::check_window_2d(layer, "dilation", options.dilation);
  detail::check_sizes(layer, {out, in, size.height, size.width});
}

}  // namespace

Conv2D::Conv2D(const Scope& scope, Index in, Index out, Size2D size, const Conv2DOptions& options)
    : options_{options.stride, options.padding, options.dilation, options.groups} {
  check_filters("Conv2D", in, out, size, options.padding.zeros, options);
  const Shape shape{out, in / options.groups, size.height, size.width};
  const Index fan = shape.numel() / out;
  weight_ = scope.parameter("weight", shape, or_scaled_uniform(options.weight_init, fan));
  if (options.bias)
    bias_ = scope.parameter("bias", {out}, or_scaled_uniform(options.bias_init, fan));
}

ConvTranspose2D::ConvTranspose2D(const Scope& scope, Index in, Index out, Size2D size,
                                 const ConvTranspose2DOptions& options)
    : options_{options.stride, options.padding, options.output_padding, options.dilation,
               options.groups} {
  check_filters("ConvTranspose2D", in, out, size, options.padding, options);
  const Shape shape{in, out / options.groups, size.height, size.width};
  const Index fan = shape.numel() / in;
  weight_ = scope.parameter("weight", shape, or_scaled_uniform(options.weight_init, fan));
  if (options.bias)
    bias_ = scope.parameter("bias", {out}, or_scaled_uniform(options.bias_init, fan));
}

}  // namespace heed::nn
