#include <heed/nn/conv1d.h>

#include "core/internal/window_checks.h"
#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

template <class Options>
void check_filters_1d(const char* layer, Index in, Index out, Index size, Index padding,
                      const Options& options) {
  detail::check_positive(layer, "the input width", in);
  detail::check_positive(layer, "the number of filters", out);
  detail::check_positive(layer, "the size", size);
  detail::check_positive(layer, "the stride", options.stride);
  detail::check_positive(layer, "the dilation", options.dilation);
  detail::check_window(layer, "padding", padding, 0);
  detail::check_groups(layer, options.groups, "channels", in);
  detail::check_groups(layer, options.groups, "filters", out);
}

}  // namespace

Conv1D::Conv1D(const Scope& scope, Index in, Index out, Index size, const Conv1DOptions& options)
    : options_{options.stride, options.dilation, options.padding, options.groups} {
  check_filters_1d("Conv1D", in, out, size, options.padding.zeros, options);
  in /= options.groups;
  detail::check_sizes("Conv1D", {out, in, size});
  weight_ =
      scope.parameter("weight", {out, in, size}, or_scaled_uniform(options.weight_init, in * size));
  if (options.bias)
    bias_ = scope.parameter("bias", {out}, or_scaled_uniform(options.bias_init, in * size));
}

Sequences Conv1D::operator()(const Sequences& x) const {
  return conv1d(x, weight_, bias_, options_);
}

Tensor Conv1D::operator()(const Tensor& x) const { return conv1d(x, weight_, bias_, options_); }

ConvTranspose1D::ConvTranspose1D(const Scope& scope, Index in, Index out, Index size,
                                 const ConvTranspose1DOptions& options)
    : options_{options.stride, options.padding, options.output_padding, options.dilation,
               options.groups} {
  check_filters_1d("ConvTranspose1D", in, out, size, options.padding, options);
  const Shape shape{in, out / options.groups, size};
  detail::check_sizes("ConvTranspose1D", shape);
  const Index fan = shape.numel() / in;
  weight_ = scope.parameter("weight", shape, or_scaled_uniform(options.weight_init, fan));
  if (options.bias)
    bias_ = scope.parameter("bias", {out}, or_scaled_uniform(options.bias_init, fan));
}

Sequences ConvTranspose1D::operator()(const Sequences& x) const {
  return conv_transpose1d(x, weight_, bias_, options_);
}

Tensor ConvTranspose1D::operator()(const Tensor& x) const {
  return conv_transpose1d(x, weight_, bias_, options_);
}

}  // namespace heed::nn
