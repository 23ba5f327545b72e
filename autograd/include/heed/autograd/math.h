// Elementwise functions and activations. They take floats, and `abs`, `square`, `sign` and the
// roundings also integers. Each also takes Sequences.
#pragma once

#include <heed/autograd/detail/on_sequences.h>

namespace heed {

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor expm1(const Tensor& x);  ///< exp(x) - 1, accurate near 0.
Tensor log1p(const Tensor& x);  ///< log(1 + x), accurate near 0.
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);  ///< 1 / sqrt(x)
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor lgamma(const Tensor& x);   ///< log(abs(gamma(x)))
Tensor digamma(const Tensor& x);  ///< Its derivative, which is infinite at the poles.

Tensor abs(const Tensor& x);
Tensor square(const Tensor& x);
/// -1, 0 or 1; 0 for NaN. Its gradient is 0, and so is that of the roundings.
Tensor sign(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor trunc(const Tensor& x);
Tensor round(const Tensor& x);  ///< Halves go to the even neighbour.

/// Like `isinf` and `isfinite`, it takes any dtype and gives booleans.
Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);

Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor log_sigmoid(const Tensor& x);
Tensor relu(const Tensor& x);
/// x where it is positive, and elsewhere negative_slope * x.
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01);
Tensor elu(const Tensor& x, double alpha = 1);  ///< x where positive, else alpha * (exp(x) - 1).
/// The exact form, x times the normal distribution function.
Tensor gelu(const Tensor& x);

enum class Approximate { none, tanh };

struct GeluOptions {
  /// `tanh` is GPT-2's form, x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2.
  Approximate approximate = Approximate::none;
};

Tensor gelu(const Tensor& x, const GeluOptions& options);
Sequences gelu(const Sequences& x, const GeluOptions& options);

Tensor silu(const Tensor& x);      ///< x * sigmoid(x)
Tensor softplus(const Tensor& x);  ///< log(1 + exp(x))

/// Any dtype to any other. Floats round toward zero. Only floats carry gradients.
Tensor cast(const Tensor& x, DType dtype);

/// On a training tape, zeroes each element with probability `rate` and scales the others to keep
/// the mean. Anywhere else, `x` itself.
Tensor dropout(const Tensor& x, double rate);
template <std::same_as<bool> Flag>
Tensor dropout(const Tensor& x, Flag training) = delete;

HEED_DETAIL_ON_SEQUENCES(exp)
HEED_DETAIL_ON_SEQUENCES(log)
HEED_DETAIL_ON_SEQUENCES(expm1)
HEED_DETAIL_ON_SEQUENCES(log1p)
HEED_DETAIL_ON_SEQUENCES(sqrt)
HEED_DETAIL_ON_SEQUENCES(rsqrt)
HEED_DETAIL_ON_SEQUENCES(sin)
HEED_DETAIL_ON_SEQUENCES(cos)
HEED_DETAIL_ON_SEQUENCES(erf)
HEED_DETAIL_ON_SEQUENCES(lgamma)
HEED_DETAIL_ON_SEQUENCES(digamma)
HEED_DETAIL_ON_SEQUENCES(abs)
HEED_DETAIL_ON_SEQUENCES(square)
HEED_DETAIL_ON_SEQUENCES(sign)
HEED_DETAIL_ON_SEQUENCES(floor)
HEED_DETAIL_ON_SEQUENCES(ceil)
HEED_DETAIL_ON_SEQUENCES(trunc)
HEED_DETAIL_ON_SEQUENCES(round)
HEED_DETAIL_ON_SEQUENCES(isnan)
HEED_DETAIL_ON_SEQUENCES(isinf)
HEED_DETAIL_ON_SEQUENCES(isfinite)
HEED_DETAIL_ON_SEQUENCES(tanh)
HEED_DETAIL_ON_SEQUENCES(sigmoid)
HEED_DETAIL_ON_SEQUENCES(log_sigmoid)
HEED_DETAIL_ON_SEQUENCES(relu)
HEED_DETAIL_ON_SEQUENCES(leaky_relu)
HEED_DETAIL_ON_SEQUENCES(elu)
HEED_DETAIL_ON_SEQUENCES(gelu)
HEED_DETAIL_ON_SEQUENCES(silu)
HEED_DETAIL_ON_SEQUENCES(softplus)
HEED_DETAIL_ON_SEQUENCES(cast)
HEED_DETAIL_ON_SEQUENCES(dropout)

inline Tensor detach(const Tensor& x) { return x.detach(); }
HEED_DETAIL_ON_SEQUENCES(detach)

}  // namespace heed
