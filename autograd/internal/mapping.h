// Elementwise formulas over tensors. These only compute; the op that calls them records.
#pragma once

#include "core/internal/tensor_access.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/vector_math.h"

namespace heed::detail {

// The shape that both broadcast to, or an error that names `op`.
Shape broadcast_shape(const char* op, const Shape& a, const Shape& b);

template <class T, class>
using Same = T;

// f(x, others...) for floats of one dtype. The others broadcast to the shape of `x`.
template <class F, class... Tensors>
Tensor map_floats(F f, const Tensor& x, const Tensors&... others) {
  Tensor y = empty_like(x);
  kernels::with_float(x.dtype(), [&]<class T>() {
    kernels::map<T, T, Same<T, Tensors>...>(view(y), f, view(x), view(others)...);
  });
  return y;
}

// derivative(grad, known...), but 0 wherever `grad` is, even if the slope there is NaN or infinite.
template <class Derivative>
auto gated(Derivative derivative) {
  return [derivative](auto g, auto... known) {
    const decltype(g) term = derivative(g, known...);
    return g == 0 ? 0 : term;
  };
}

template <class Derivative, class... Tensors>
Tensor map_gradient(Derivative derivative, const Tensor& grad, const Tensors&... others) {
  return map_floats(gated(derivative), grad, others...);
}

// Like `map_floats`, for a kernel that takes whole runs: kernel(y, count, x, others...).
template <class Kernel, class... Tensors>
Tensor map_runs(Kernel kernel, const Tensor& x, const Tensors&... others) {
  Tensor y = empty_like(x);
  kernels::with_float(x.dtype(), [&]<class T>() {
    kernels::map_runs<T, T, Same<T, Tensors>...>(view(y), kernel, view(x), view(others)...);
  });
  return y;
}

Tensor map_function(kernels::Function function, const Tensor& x);

}  // namespace heed::detail
