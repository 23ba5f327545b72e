#include <heed/nn/conv1d.h>

#include "core/internal/window_checks.h"
#include "nn/src/layer_support.h"

namespace heed::nn {

Conv1D::Conv1D(const Scope& scope, Index in, Index out, Index size, const Conv1DOptions& options)
    : options_{options.stride, options.dilation, options.padding, options.groups} {
  detail::check_positive("Conv1D", "the input width", in);
  detail::check_positive("Conv1D", "the number of filters", out);
  detail::check_positive("Conv1D", "the size", size);
  detail::check_positive("Conv1D", "the stride", options.stride);
  detail::check_positive("Conv1D", "the dilation", options.dilation);
  detail::check_window("Conv1D", "padding", options.padding.zeros, 0);
  detail::check_groups("Conv1D", options.groups, "channels", in);
  detail::check_groups("Conv1D", options.groups, "filters", out);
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

}  // namespace heed::nn
