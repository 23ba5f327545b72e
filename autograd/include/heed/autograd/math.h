// Elementwise functions of floats. Each also takes Sequences.
#pragma once

#include <heed/autograd/detail/on_sequences.h>

namespace heed {

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
/// Also of integers.
Tensor abs(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);

Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor relu(const Tensor& x);
/// The exact form, x times the normal distribution function.
Tensor gelu(const Tensor& x);

enum class Approximate { none, tanh };

struct GeluOptions {
  /// `tanh` is GPT-2's form, x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2.
  Approximate approximate = Approximate::none;
};

Tensor gelu(const Tensor& x, const GeluOptions& options);
Sequences gelu(const Sequences& x, const GeluOptions& options);

/// x * sigmoid(x)
Tensor silu(const Tensor& x);
/// log(1 + exp(x))
Tensor softplus(const Tensor& x);

/// Any dtype to any other. Floats round toward zero. Only floats carry gradients.
Tensor cast(const Tensor& x, DType dtype);

/// On a training tape, zeroes each element with probability `rate` and scales the others to keep
/// the mean. Anywhere else, `x` itself.
Tensor dropout(const Tensor& x, double rate);
template <std::same_as<bool> Flag>
Tensor dropout(const Tensor& x, Flag training) = delete;

HEED_DETAIL_ON_SEQUENCES(exp)
HEED_DETAIL_ON_SEQUENCES(log)
HEED_DETAIL_ON_SEQUENCES(sqrt)
HEED_DETAIL_ON_SEQUENCES(abs)
HEED_DETAIL_ON_SEQUENCES(sin)
HEED_DETAIL_ON_SEQUENCES(cos)
HEED_DETAIL_ON_SEQUENCES(tanh)
HEED_DETAIL_ON_SEQUENCES(sigmoid)
HEED_DETAIL_ON_SEQUENCES(relu)
HEED_DETAIL_ON_SEQUENCES(gelu)
HEED_DETAIL_ON_SEQUENCES(silu)
HEED_DETAIL_ON_SEQUENCES(softplus)
HEED_DETAIL_ON_SEQUENCES(cast)
HEED_DETAIL_ON_SEQUENCES(dropout)

inline Tensor detach(const Tensor& x) { return x.detach(); }
HEED_DETAIL_ON_SEQUENCES(detach)

}  // namespace heed
