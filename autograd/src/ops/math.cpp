#include <heed/autograd/detail/means.h>
#include <heed/autograd/math.h>
#include <heed/core/random.h>

#include <cmath>

#include "autograd/src/mapping.h"
#include "autograd/src/op.h"
#include "core/kernels/parallel.h"
#include "core/kernels/streams.h"

namespace heed {
using namespace detail;
using kernels::Function;

namespace {

// Records `y` as a function of `x`. `derivative(grad, known)` is an elementwise formula, in which
// `known` is the input or the result, whichever gives the cheaper one.
template <class Derivative>
Tensor recorded(const char* name, const Tensor& x, Tensor& y, const Tensor& known,
                Derivative derivative) {
  if (Op op{name, x}) {
    op.record(y, [x = op.input(x), known = Saved({}, known), derivative](const Tensor& grad) {
      x.add(map_gradient(derivative, grad, known.value()));
    });
  }
  return std::move(y);
}

// For a derivative that needs a second vector function of x: `derivative(grad, x, helper(x))`.
template <class Derivative>
Tensor recorded_with(const char* name, const Tensor& x, Tensor y, Function helper,
                     Derivative derivative) {
  if (Op op{name, x}) {
    op.record(y, [x = op.save(x), helper, derivative](const Tensor& grad) {
      x.add(map_gradient(derivative, grad, x.value(), map_function(helper, x.value())));
    });
  }
  return y;
}

Tensor computed(const char* name, Function function, const Tensor& x) {
  check_floating(name, x);
  return map_function(function, x);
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
  return y;
}

}  // namespace

Tensor exp(const Tensor& x) {
  Tensor y = computed("exp", Function::exp, x);
  return recorded("exp", x, y, y, std::multiplies());
}

Tensor log(const Tensor& x) {
  Tensor y = computed("log", Function::log, x);
  return recorded("log", x, y, x, std::divides());
}

Tensor sqrt(const Tensor& x) {
  Tensor y = computed("sqrt", Function::sqrt, x);
  return recorded("sqrt", x, y, y, [](auto g, auto y) { return g / (2 * y); });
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
  return recorded("abs", x, y, x, [](auto g, auto x) { return x > 0 ? g : x < 0 ? -g : 0; });
}

Tensor sin(const Tensor& x) {
  check_floating("sin", x);
  Tensor y = map_floats([](auto x) { return std::sin(x); }, x);
  return recorded("sin", x, y, x, [](auto g, auto x) { return g * std::cos(x); });
}

Tensor cos(const Tensor& x) {
  check_floating("cos", x);
  Tensor y = map_floats([](auto x) { return std::cos(x); }, x);
  return recorded("cos", x, y, x, [](auto g, auto x) { return -g * std::sin(x); });
}

Tensor tanh(const Tensor& x) {
  Tensor y = computed("tanh", Function::tanh, x);
  return recorded("tanh", x, y, y, [](auto g, auto y) { return g * (1 - y * y); });
}

Tensor sigmoid(const Tensor& x) {
  Tensor y = computed("sigmoid", Function::sigmoid, x);
  return recorded("sigmoid", x, y, y, [](auto g, auto y) { return g * y * (1 - y); });
}

Tensor relu(const Tensor& x) {
  check_floating("relu", x);
  Tensor y = map_floats([](auto x) { return x < 0 ? 0 : x; }, x);
  return recorded("relu", x, y, y, [](auto g, auto y) { return y <= 0 ? 0 : g; });
}

Tensor gelu(const Tensor& x) {
  return recorded_with("gelu", x, computed("gelu", Function::gelu, x), Function::gelu_slope,
                       [](auto g, auto, auto slope) { return g * slope; });
}

Tensor silu(const Tensor& x) {
  return recorded_with("silu", x, computed("silu", Function::silu, x), Function::sigmoid,
                       [](auto g, auto x, auto s) { return g * s * (1 + x * (1 - s)); });
}

Tensor softplus(const Tensor& x) {
  return recorded_with("softplus", x, computed("softplus", Function::softplus, x),
                       Function::sigmoid, [](auto g, auto, auto s) { return g * s; });
}

Tensor cast(const Tensor& x, DType dtype) {
  check_defined("cast", x);
  if (dtype == x.dtype()) return x;
  Tensor y = copied(x, dtype);
  if (!is_floating(dtype)) return y;
  if (Means* means = Means::listening()) means->note_joined({&x, 1}, y);
  if (Op op{"cast", x}) {
    op.record(
        y, [x = op.input(x), from = x.dtype()](const Tensor& grad) { x.add(copied(grad, from)); });
  }
  return y;
}

Tensor dropout(const Tensor& x, double rate) {
  check_floating("dropout", x);
  check_fraction("dropout", "the rate", rate);
  if (rate == 0 || !is_training()) return x;
  const Generator random(default_generator().bits());
  Tensor y = masked_at_random(x, rate, random);
  if (Op op{"dropout", x}) {
    op.record(y, [x = op.input(x), rate, random](const Tensor& grad) {
      x.add(masked_at_random(grad, rate, random));
    });
  }
  return y;
}

}  // namespace heed
