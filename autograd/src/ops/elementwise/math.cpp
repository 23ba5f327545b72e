#include <heed/autograd/detail/divisor_tracker.h>
#include <heed/autograd/math.h>
#include <heed/core/random.h>

#include <cmath>
#include <numbers>

#include "autograd/internal/formulas.h"
#include "core/kernels/parallel.h"

namespace heed {
using namespace detail;
using kernels::Function;

namespace {

// For a function that is constant between its jumps.
Tensor with_zero_slope(const char* name, const Tensor& x, Tensor y) {
  return record_linear(name, x, std::move(y),
                       [](const Tensor& grad) { return times(grad, like(grad, 0)); });
}

Tensor rounded_by(const char* name, Function function, const Tensor& x) {
  check_numeric(name, x);
  return x.dtype() == DType::i64 ? copied(x) : with_zero_slope(name, x, map_function(function, x));
}

template <class Test>
Tensor tested_by(const char* name, const Tensor& x, Test test) {
  const kernels::Profiler::Scope timed(name);
  check_defined(name, x);
  if (!is_floating(x.dtype())) return full(x.shape(), test(0.0), DType::boolean);
  Tensor y = empty(x.shape(), DType::boolean);
  kernels::with_float(x.dtype(), [&]<class T>() { kernels::map<bool, T>(view(y), test, view(x)); });
  return y;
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
  return record_linear("dropout", input, std::move(y),
                       [=](const Tensor& grad) { return masked_at_random(grad, rate, random); });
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

Tensor expm1(const Tensor& x) {
  Tensor y = computed("expm1", Function::expm1, x);
  return from_input("expm1", x, y, exp, Function::exp, [](auto g, auto, auto e) { return g * e; });
}

Tensor log1p(const Tensor& x) {
  Tensor y = computed("log1p", Function::log1p, x);
  return from_input("log1p", x, y, [](auto g, auto x) { return g / (1 + x); });
}

Tensor sqrt(const Tensor& x) {
  Tensor y = computed("sqrt", Function::sqrt, x);
  return from_result("sqrt", x, y, [](auto g, auto y) { return g / (2 * y); });
}

Tensor rsqrt(const Tensor& x) {
  check_floating("rsqrt", x);
  Tensor y = map_floats([](auto x) { return 1 / std::sqrt(x); }, x);
  return from_result("rsqrt", x, y, [](auto g, auto y) { return g * y * y * y / -2; });
}

Tensor abs(const Tensor& x) {
  check_numeric("abs", x);
  if (x.dtype() == DType::i64) return maximum(x, -x);
  Tensor y = map_floats([](auto x) { return std::abs(x); }, x);
  return from_input("abs", x, y,
                    [](auto g, auto x) { return where(x > 0, g, where(x < 0, -g, 0)); });
}

Tensor sin(const Tensor& x) {
  Tensor y = computed("sin", Function::sin, x);
  return from_input("sin", x, y, cos, Function::cos, [](auto g, auto, auto c) { return g * c; });
}

Tensor cos(const Tensor& x) {
  Tensor y = computed("cos", Function::cos, x);
  return from_input("cos", x, y, sin, Function::sin, [](auto g, auto, auto s) { return -g * s; });
}

Tensor erf(const Tensor& x) {
  Tensor y = computed("erf", Function::erf, x);
  return from_input(
      "erf", x, y, [](const Tensor& x) { return exp(-x * x); }, Function::bell,
      [](auto g, auto, auto bell) { return g * bell * like(g, 2 * std::numbers::inv_sqrtpi); });
}

Tensor square(const Tensor& x) {
  check_numeric("square", x);
  return x * x;
}

Tensor sign(const Tensor& x) {
  check_numeric("sign", x);
  Tensor y = empty_like(x);
  kernels::with_number(x.dtype(), [&]<class T>() {
    kernels::map<T, T>(
        view(y), [](T value) { return (value > 0) - (value < 0); }, view(x));
  });
  return with_zero_slope("sign", x, y);
}

Tensor floor(const Tensor& x) { return rounded_by("floor", Function::floor, x); }
Tensor ceil(const Tensor& x) { return rounded_by("ceil", Function::ceil, x); }
Tensor trunc(const Tensor& x) { return rounded_by("trunc", Function::trunc, x); }
Tensor round(const Tensor& x) { return rounded_by("round", Function::round, x); }

Tensor isnan(const Tensor& x) {
  return tested_by("isnan", x, [](auto value) { return std::isnan(value); });
}
Tensor isinf(const Tensor& x) {
  return tested_by("isinf", x, [](auto value) { return std::isinf(value); });
}
Tensor isfinite(const Tensor& x) {
  return tested_by("isfinite", x, [](auto value) { return std::isfinite(value); });
}

Tensor cast(const Tensor& x, DType dtype) {
  check_defined("cast", x);
  if (dtype == x.dtype()) return x;
  const kernels::Profiler::Scope timed("cast");
  Tensor y = copied(x, dtype);
  if (!is_floating(dtype)) return y;
  if (auto* divisors = DivisorTracker::active()) divisors->on_join({&x, 1}, y);
  return record_linear("cast", x, std::move(y),
                       [from = x.dtype()](const Tensor& grad) { return cast(grad, from); });
}

Tensor dropout(const Tensor& x, double rate) {
  check_floating("dropout", x);
  check_fraction("dropout", "the rate", rate);
  if (rate == 0 || !is_training()) return x;
  return masked_at_random(x, rate, Generator(default_generator().bits()));
}

}  // namespace heed
