// The activation functions of math.h.
#include <heed/autograd/math.h>

#include <numbers>

#include "autograd/internal/formulas.h"

namespace heed {
using namespace detail;
using kernels::Function;

namespace {

void check_activation(const char* op, const Tensor& x, const char* role, double value) {
  check_floating(op, x);
  if (!std::isfinite(value)) throw Error("{}: {} must be finite, not {}", op, role, value);
}

Tensor gelu_slope(const Tensor& x) {
  Tensor y = computed("gelu", Function::gelu_slope, x);
  return from_input("gelu", x, y, [](auto g, auto x) {
    const auto density = exp(x * x / -2) * like(g, std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    return g * times(density, 2 - x * x);
  });
}

Tensor gelu_tanh_slope(const Tensor& x) {
  const double linear = kernels::gelu_tanh_linear, cubic = kernels::gelu_tanh_cubic;
  const Tensor near = clamp(x, -30, 30);  // Beyond that it is flat.
  const Tensor gate = sigmoid(near * (linear + cubic * near * near));
  return gate + near * gate * (1 - gate) * (linear + 3 * cubic * near * near);
}

}  // namespace

Tensor tanh(const Tensor& x) {
  Tensor y = computed("tanh", Function::tanh, x);
  return from_result("tanh", x, y, [](auto g, auto y) { return g * (1 - y * y); });
}

Tensor sigmoid(const Tensor& x) {
  Tensor y = computed("sigmoid", Function::sigmoid, x);
  return from_result("sigmoid", x, y, [](auto g, auto y) { return g * y * (1 - y); });
}

Tensor log_sigmoid(const Tensor& x) {
  check_floating("log_sigmoid", x);
  return -softplus(-x);
}

Tensor relu(const Tensor& x) {
  check_floating("relu", x);
  Tensor y = map_floats([](auto x) { return x < 0 ? 0 : x; }, x);
  return from_result("relu", x, y, [](auto g, auto y) { return where(y <= 0, 0, g); });
}

Tensor leaky_relu(const Tensor& x, double negative_slope) {
  check_activation("leaky_relu", x, "the slope", negative_slope);
  const auto leak = [=](auto g, auto x) { return where(x > 0, g, g * like(g, negative_slope)); };
  Tensor y = map_floats(leak, x, x);
  return from_input("leaky_relu", x, y, leak);
}

Tensor elu(const Tensor& x, double alpha) {
  check_activation("elu", x, "alpha", alpha);
  Tensor y = map_floats([=](auto x, auto below) { return x > 0 ? x : below * like(x, alpha); }, x,
                        map_function(Function::expm1, x));
  return from_input("elu", x, y, exp, Function::exp, [=](auto g, auto x, auto e) {
    return where(x > 0, g, g * e * like(g, alpha));
  });
}

Tensor gelu(const Tensor& x) {
  Tensor y = computed("gelu", Function::gelu, x);
  return from_input("gelu", x, y, gelu_slope, Function::gelu_slope,
                    [](auto g, auto, auto slope) { return g * slope; });
}

Tensor gelu(const Tensor& x, const GeluOptions& options) {
  if (options.approximate == Approximate::none) return gelu(x);
  Tensor y = computed("gelu", Function::gelu_tanh, x);
  return from_input("gelu", x, y, gelu_tanh_slope, Function::gelu_tanh_slope,
                    [](auto g, auto, auto slope) { return g * slope; });
}

Sequences gelu(const Sequences& x, const GeluOptions& options) {
  return x.with_values(gelu(x.values(), options));
}

Tensor silu(const Tensor& x) {
  Tensor y = computed("silu", Function::silu, x);
  return from_input("silu", x, y, sigmoid, Function::sigmoid,
                    [](auto g, auto x, auto s) { return g * s * (1 + x * (1 - s)); });
}

Tensor softplus(const Tensor& x) {
  Tensor y = computed("softplus", Function::softplus, x);
  return from_input("softplus", x, y, sigmoid, Function::sigmoid,
                    [](auto g, auto, auto s) { return g * s; });
}

}  // namespace heed
