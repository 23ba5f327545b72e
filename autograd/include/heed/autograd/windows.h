// Ops that slide a window along time. They take Sequences, or a plain [batch, time, width] tensor:
// channels come last, unlike PyTorch's. No window reaches into a neighbouring sequence.
#pragma once

#include <heed/core/sequences.h>

namespace heed {

enum class Padding {
  valid,   ///< None: a sequence shorter than the window gives nothing.
  same,    ///< Zeros at both ends, with an odd one at the back: ceil(length / stride) steps.
  causal,  ///< Zeros in front, so that no step sees a later one: as many steps.
};

/// How many zeros go at each end, or a rule such as `Padding::same`. An empty sequence stays empty.
struct Padding1D {
  template <detail::IntegerOrEnum T>
  constexpr Padding1D(T count) : zeros(count) {}
  constexpr Padding1D(Padding rule = Padding::valid) : rule(rule) {}
  bool operator==(const Padding1D&) const = default;

  Index zeros = 0;
  Padding rule = Padding::valid;
};

struct Convolution1DOptions {
  Index stride = 1;
  Index dilation = 1;
  Padding1D padding = 0;
  /// Each group of filters sees only its own share of the channels. One for each is depthwise.
  Index groups = 1;
};

/// `weight` is [out, in / groups, size], and `bias` [out] or undefined.
Sequences conv1d(const Sequences& x, const Tensor& weight, const Tensor& bias = {},
                 const Convolution1DOptions& options = {});
Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const Convolution1DOptions& options = {});

struct Pool1DOptions {
  /// 0 means the window's size.
  Index stride = 0;
  /// Keeps a last window that the sequence does not fill.
  bool ceil_mode = false;
  /// At most half a window. It never wins a maximum, and counts as zeros in an average.
  Index padding = 0;
};

Sequences max_pool1d(const Sequences& x, Index size, const Pool1DOptions& options = {});
Tensor max_pool1d(const Tensor& x, Index size, const Pool1DOptions& options = {});
Sequences avg_pool1d(const Sequences& x, Index size, const Pool1DOptions& options = {});
Tensor avg_pool1d(const Tensor& x, Index size, const Pool1DOptions& options = {});

}  // namespace heed
