// Transposed convolution along time, which lengthens sequences by its stride.
#pragma once

#include <heed/core/sequences.h>

namespace heed {

struct TransposedConvolution1DOptions {
  Index stride = 1;
  /// Steps that are cut from each end of the result.
  Index padding = 0;
  /// Steps that are added at its back.
  Index output_padding = 0;
  Index dilation = 1;
  Index groups = 1;
};

/// The gradient of `conv1d` for its input. `x` is [batch, time, in], and `weight`
/// [in, out / groups, size].
Tensor conv_transpose1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const TransposedConvolution1DOptions& options = {});
/// An empty sequence stays empty. Each costs as much as the longest.
Sequences conv_transpose1d(const Sequences& x, const Tensor& weight, const Tensor& bias = {},
                           const TransposedConvolution1DOptions& options = {});

}  // namespace heed
