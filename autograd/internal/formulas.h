// Elementwise derivatives, each stated once as a generic lambda. An ordinary pass runs it on
// numbers, in one vector loop. A pass with `create_graph` runs it on tensors, and so records it.
//
//     Tensor y = computed("tanh", Function::tanh, x);
//     return from_result("tanh", x, y, [](auto g, auto y) { return g * (1 - y * y); });
#pragma once

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/core/creation.h>

#include <cmath>

#include "autograd/internal/mapping.h"
#include "autograd/internal/op.h"

namespace heed::detail {

// a * b, but 0 wherever either is, even if the other is NaN or infinite. Only such a pair stops a
// gradient: elsewhere a factor of 0 has its usual derivative.
Tensor times(const Tensor& a, const Tensor& b);

// The ops that formulas use, for numbers.
using std::exp;
template <std::floating_point T>
T times(T a, T b) {
  const T product = a * b;
  return a == 0 ? 0 : b == 0 ? 0 : product;
}
template <Number A, Number B>
auto where(bool condition, A if_true, B if_false) {
  return condition ? if_true : if_false;
}
template <Number A, Number B>
bool eq(A a, B b) {
  return a == b;
}
inline bool logical_and(bool a, bool b) { return a && b; }

// A constant in the precision of `x`.
template <std::floating_point T>
T like(T /*x*/, double value) {
  return static_cast<T>(value);
}
inline Tensor like(const Tensor& x, double value) { return full({}, value, x.dtype()); }

// derivative(grad, known...), which is linear in `grad`, and 0 wherever that is.
template <class Derivative, class... Tensors>
Tensor chain_rule(Derivative derivative, const Tensor& grad, const Tensors&... known) {
  if (!creates_graph()) return map_gradient(derivative, grad, known...);
  Tensor term = derivative(grad, known...);
  if (looks_finite(dense(term))) return term;
  return times(grad, derivative(like(grad, 1), known...));
}

inline Tensor computed(const char* name, kernels::Function function, const Tensor& x) {
  check_floating(name, x);
  return map_function(function, x);
}

// These record `y` as a function of `x`, and return it. The derivative takes (grad, y),
template <class Derivative>
Tensor from_result(const char* name, const Tensor& x, Tensor& y, Derivative derivative) {
  if (Op op{name, x}) {
    op.record_formula(y, [x = op.input(x), y = op.save_result(y), derivative](const Tensor& grad) {
      x.add(chain_rule(derivative, grad, y.value()));
    });
  }
  return std::move(y);
}

// or (grad, x),
template <class Derivative>
Tensor from_input(const char* name, const Tensor& x, Tensor& y, Derivative derivative) {
  if (Op op{name, x}) {
    op.record_formula(y, [x = op.save(x), derivative](const Tensor& grad) {
      x.add(chain_rule(derivative, grad, x.value()));
    });
  }
  return std::move(y);
}

// or (grad, x, helper(x)), for an op `helper` whose vector kernel is `function`.
template <class Derivative>
Tensor from_input(const char* name, const Tensor& x, Tensor& y, Tensor (*helper)(const Tensor&),
                  kernels::Function function, Derivative derivative) {
  if (Op op{name, x}) {
    op.record_formula(y, [x = op.save(x), helper, function, derivative](const Tensor& grad) {
      if (creates_graph()) return x.add(chain_rule(derivative, grad, x.value(), helper(x.value())));
      const auto kernel = [=]<class T>(T* dx, Index count, const T* g, const T* known) {
        kernels::apply(function, dx, known, count);
        kernels::map_run(dx, count, gated(derivative), g, known, dx);
      };
      x.add(map_runs(kernel, grad, x.value()));
    });
  }
  return std::move(y);
}

}  // namespace heed::detail
