// Vector loops over contiguous arrays, on the calling thread. T is float or double, and an output
// may be one of the inputs.
#pragma once

#include <heed/core/dtype.h>

namespace heed::kernels {

enum class Function {
  exp,
  expm1,
  log,
  log1p,
  sqrt,
  erf,
  floor,
  ceil,
  round,
  trunc,
  tanh,
  sigmoid,
  silu,
  softplus,
  gelu,
  gelu_slope,
  gelu_tanh,
  gelu_tanh_slope
};

// tanh-GELU is x * sigmoid(linear * x + cubic * x^3).
inline constexpr double gelu_tanh_linear = 1.5957691216057308;  // sqrt(8 / pi)
inline constexpr double gelu_tanh_cubic = 0.044715 * gelu_tanh_linear;

// y = function(x)
template <class T>
void apply(Function function, T* y, const T* x, Index count);

// y += scale * x
template <class T>
void add_scaled(T* y, const T* x, T scale, Index count);

// y = scale * x
template <class T>
void set_scaled(T* y, const T* x, T scale, Index count);

// y = 0 where x <= 0: a ReLU, or its derivative. NaN is kept.
template <class T>
void keep_where_positive(T* y, const T* x, Index count);

template <class T>
T dot(const T* a, const T* b, Index count);

// u . tanh(x)
template <class T>
T tanh_dot(const T* x, const T* u, Index count);

// Sets dx and adds to du, for the gradient `grad` of tanh_dot(x, u).
template <class T>
void tanh_dot_backward(T* dx, T* du, const T* x, const T* u, T grad, Index count);

template <class T>
struct AdditiveParts {
  T *query, *key, *v;
};

// v . tanh(query + key)
template <class T>
T additive_score(AdditiveParts<const T> x, Index count);

// Adds to each of `gradients`.
template <class T>
void additive_score_backward(AdditiveParts<T> gradients, AdditiveParts<const T> x, T grad,
                             Index count);

}  // namespace heed::kernels
