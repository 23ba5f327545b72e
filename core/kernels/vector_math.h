// Vector loops over contiguous arrays, on the calling thread. T is float or double, and an output
// may be one of the inputs.
#pragma once

#include "core/kernels/view.h"

namespace heed::kernels {

enum class Function {
  exp,
  expm1,
  log,
  log1p,
  sqrt,
  erf,
  bell,  // exp(-x^2)
  sin,
  cos,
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

// y = a^b
template <class T>
void power(T* y, const T* a, const T* b, Index count);

// y += scale * x
template <class T>
void add_scaled(T* y, const T* x, T scale, Index count);

template <class T>
T dot(const T* a, const T* b, Index count);

// to(i, j) = from[i + j * stride]. Its rows are contiguous, and both sides are at least 16 long.
template <class T>
void copy_transposed(Matrix<T> to, const T* from, Index stride);

// c = a b, without packing. Either b's rows are contiguous, or its columns and a's rows are.
// Each sum is one chain, so a longer one than this would lose precision.
inline constexpr Index deepest_unpacked = 4096;
template <class T>
void multiply_unpacked(const Matrix<T>& c, const Matrix<const T>& a, const Matrix<const T>& b);

// y = sqrt(-2 log(1 - u)) * cos(2 pi v), which is `Generator::normal`. It overwrites u.
template <class T>
void box_muller(T* y, double* u, const double* v, Index count);

// y = x * 0 with the chance `rate`, and otherwise x / (1 - rate). The choice depends on `key` and
// the position alone, which is below 2^31.
template <class T>
void drop_at_random(T* y, const T* x, Index count, double rate, std::uint64_t key);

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
