// What layers share.
#pragma once

#include <heed/autograd/shaping.h>
#include <heed/core/sequences.h>
#include <heed/nn/initializers.h>

#include <cmath>

#include "core/kernels/checks.h"

namespace heed::nn {

// `chosen` if there is one, or else PyTorch's usual default.
inline Initializer or_scaled_uniform(const Initializer& chosen, Index fan) {
  const double bound = 1 / std::sqrt(static_cast<double>(fan));
  return chosen ? chosen : uniform(-bound, bound);
}

// [batch, time, width] as sequences of equal length.
inline Sequences as_sequences(const char* layer, const Tensor& x) {
  detail::check_defined(layer, x);
  if (x.rank() != 3)
    throw Error("{}: the input must be [batch, time, width], not {}", layer, x.shape());
  return {reshape(x, {x.size(0) * x.size(1), x.size(2)}), std::vector<Index>(x.size(0), x.size(1))};
}

// The reverse, for sequences of equal length.
inline Tensor as_batch(const Sequences& x) {
  return reshape(x.values(), {x.size(), x.max_length(), x.values().size(1)});
}

// Checks that `x` is [tokens, width], in the dtype of the layer's `parameter`.
inline void check_tokens(const char* layer, const Sequences& x, Index width,
                         const Tensor& parameter) {
  detail::check_dtype(layer, "the input", x.values(), parameter.dtype());
  if (x.values().rank() != 2 || x.values().size(1) != width) {
    throw Error("{}: takes tokens of width {}, not {}", layer, width, x.values().shape());
  }
}

}  // namespace heed::nn
