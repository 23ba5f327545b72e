// What layers share.
#pragma once

#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/shaping.h>
#include <heed/core/sequences.h>
#include <heed/nn/initializers.h>

#include <cmath>

#include "core/internal/checks.h"

namespace heed::nn {

// `chosen` if there is one, or else PyTorch's usual default.
inline Initializer or_scaled_uniform(const Initializer& chosen, Index fan) {
  const double bound = 1 / std::sqrt(static_cast<double>(fan));
  return chosen ? chosen : uniform(-bound, bound);
}

// Checks that `x` is [tokens, width], in the dtype of the layer's `parameter`.
inline void check_tokens(const char* layer, const Sequences& x, Index width,
                         const Tensor& parameter) {
  detail::check_dtype(layer, "the input", x.values(), parameter.dtype());
  if (x.values().rank() != 2 || x.values().size(1) != width) {
    throw Error("{}: takes tokens of width {}, not {}", layer, width, x.values().shape());
  }
}

// An Attended or Encoded result for the plain batch `x`, with plain outputs.
template <template <class> class Result>
Result<Tensor> as_plain(const Tensor& x, const Result<Sequences>& result) {
  return {detail::as_batch(result.outputs, x.size(1)), result.weights};
}

}  // namespace heed::nn
