#include <heed/autograd/detail/means.h>
#include <heed/autograd/math.h>
#include <heed/core/random.h>

#include <cmath>
#include <numbers>

#include "autograd/src/formulas.h"
#include "core/kernels/parallel.h"
#include "core/kernels/streams.h"

namespace heed {
using namespace detail;
using kernels::Function;

namespace {

Tensor gelu_slope(const Tensor& x) {
  Tensor y = computed("gelu", Function::gelu_slope, x);
  return from_input("gelu", x, y, [](auto g, auto x) {
    const auto density = exp(x * x / -2) * like(g, std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    return g * times(density, 2 - x * x);
  });
}

// The mask is a function of `random`, so the backward pass can draw it again.
Tensor masked_at_random(const Tensor& input, double rate, const Generator& random) {
  const Tensor x = dense(input);
  Tensor y = empty_like(x);
  kernels::with_float(x.dtype(), [&]<class T>() {
    kernels::parallel_blocks(x.numel(), kernels::parallel_grain, [&](Index begin, Index end) {
      kernels::drop_at_random<T>(elements<T>(y) + begin, elements<T>(x) + begin, end - begin, rate,
                                 random.fork(begin).bits());
    });
  });
  if (Op op{"dropout", input}) {
    op.record_formula(y, [x = op.input(input), rate, random](const Tensor& grad) {
      x.add(masked_at_random(grad, rate, random));
    });
  }
  return y;
}

}  // namespace

Tensor exp(const Tensor& x) {
  Tensor y = computed("exp", Function::exp, x);
  return from_result("exp", x, y, std::multiplies());
}

Tensor log(const Tensor& x) {
  Tensor y = computed("log", Function::log, x);
  return from_input("log", x, y, std::divides());
}

Tensor sqrt(const Tensor& x) {
  Tensor y = computed("sqrt", Function::sqrt, x);
  return from_result("sqrt", x, y, [](auto g, auto y) { return g / (2 * y); });
}

Tensor abs(const Tensor& x) {
  check_numeric("abs", x);
  if (x.dtype() == DType::i64) {
    Tensor y = empty_like(x);
    kernels::map<Index, Index>(
        view(y), [](Index i) { return i < 0 ? -static_cast<std::uint64_t>(i) : i; }, view(x));
    return y;
  }
  Tensor y = map_floats([](auto x) { return std::abs(x); }, x);
  return from_input("abs", x, y,
                    [](auto g, auto x) { return where(x > 0, g, where(x < 0, -g, 0)); });
}

Tensor sin(const Tensor& x) {
  check_floating("sin", x);
  Tensor y = map_floats([](auto x) { return std::sin(x); }, x);
  return from_input("sin", x, y, [](auto g, auto x) { return g * cos(x); });
}

Tensor cos(const Tensor& x) {
  check_floating("cos", x);
  Tensor y = map_floats([](auto x) { return std::cos(x); }, x);
  return from_input("cos", x, y, [](auto g, auto x) { return -g * sin(x); });
}

Tensor tanh(const Tensor& x) {
  Tensor y = computed("tanh", Function::tanh, x);
  return from_result("tanh", x, y, [](auto g, auto y) { return g * (1 - y * y); });
}

Tensor sigmoid(const Tensor& x) {
  Tensor y = computed("sigmoid", Function::sigmoid, x);
  return from_result("sigmoid", x, y, [](auto g, auto y) { return g * y * (1 - y); });
}

Tensor relu(const Tensor& x) {
  check_floating("relu", x);
  Tensor y = map_floats([](auto x) { return x < 0 ? 0 : x; }, x);
  return from_result("relu", x, y, [](auto g, auto y) { return where(y <= 0, 0, g); });
}

Tensor gelu(const Tensor& x) {
  Tensor y = computed("gelu", Function::gelu, x);
  return from_input("gelu", x, y, gelu_slope, [](auto g, auto, auto slope) { return g * slope; });
}

Tensor silu(const Tensor& x) {
  Tensor y = computed("silu", Function::silu, x);
  return from_input("silu", x, y, sigmoid,
                    [](auto g, auto x, auto s) { return g * s * (1 + x * (1 - s)); });
}

Tensor softplus(const Tensor& x) {
  Tensor y = computed("softplus", Function::softplus, x);
  return from_input("softplus", x, y, sigmoid, [](auto g, auto, auto s) { return g * s; });
}

Tensor cast(const Tensor& x, DType dtype) {
  check_defined("cast", x);
  if (dtype == x.dtype()) return x;
  Tensor y = copied(x, dtype);
  if (!is_floating(dtype)) return y;
  if (Means* means = Means::listening()) means->note_joined({&x, 1}, y);
  if (Op op{"cast", x}) {
    op.record_formula(
        y, [x = op.input(x), from = x.dtype()](const Tensor& grad) { x.add(cast(grad, from)); });
  }
  return y;
}

Tensor dropout(const Tensor& x, double rate) {
  check_floating("dropout", x);
  check_fraction("dropout", "the rate", rate);
  if (rate == 0 || !is_training()) return x;
  return masked_at_random(x, rate, Generator(default_generator().bits()));
}

}  // namespace heed
