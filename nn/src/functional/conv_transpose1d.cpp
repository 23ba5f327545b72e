#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/images.h>
#include <heed/autograd/shaping.h>
#include <heed/nn/functional/conv_transpose1d.h>

#include <algorithm>

#include "core/internal/window_checks.h"

namespace heed {

Tensor conv_transpose1d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const TransposedConvolution1DOptions& options) {
  const char* op = "conv_transpose1d";
  detail::check_rank(op, "the input", x, 3);
  detail::check_rank(op, "the weight", weight, 3);
  detail::check_channels(op, x, weight.size(0));
  const auto& [stride, padding, extra, dilation, groups] = options;
  const Tensor rows =
      conv_transpose2d(unsqueeze(x, 1), unsqueeze(weight, 2), bias,
                       {{1, stride}, {0, padding}, {0, extra}, {1, dilation}, groups});
  return squeeze(rows, 1);
}

Sequences conv_transpose1d(const Sequences& x, const Tensor& weight, const Tensor& bias,
                           const TransposedConvolution1DOptions& options) {
  detail::check_rank("conv_transpose1d", "the tokens", x.values(), 2);
  detail::check_window("conv_transpose1d", "padding", options.padding, 0);
  // Zeros after a sequence add nothing to it. With enough of them, the result is never empty.
  const Index time = std::max(x.max_length(), 2 * options.padding + 1);
  const Tensor y =
      conv_transpose1d(pad(x.padded(), 1, 0, time - x.max_length()), weight, bias, options);
  std::vector<Index> lengths = x.lengths();
  for (Index& length : lengths) {
    if (length > 0) length = std::max<Index>(0, y.size(1) - (time - length) * options.stride);
  }
  return Sequences::from_padded(y, std::move(lengths));
}

}  // namespace heed
