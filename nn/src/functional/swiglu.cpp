#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/nn/functional/swiglu.h>

#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "core/kernels/vector_math.h"

namespace heed {
using namespace detail;

namespace {

// Calls visit(i, sigmoid(gate[i])) for each element. The sigmoids stay in the L1 cache.
template <class T, class Visit>
void for_each_sigmoid(const T* gate, Index count, const Visit& visit) {
  kernels::parallel_blocks(count, kernels::parallel_grain, [&](Index begin, Index end) {
    std::array<T, 256> sigmoids;
    for (Index first = begin; first < end; first += std::ssize(sigmoids)) {
      const Index size = std::min<Index>(std::ssize(sigmoids), end - first);
      kernels::apply<T>(kernels::Function::sigmoid, sigmoids.data(), gate + first, size);
#pragma omp simd
      for (Index i = 0; i < size; ++i) visit(first + i, sigmoids[i]);
    }
  });
}

template <class T>
void differentiate_swiglu(const Tensor& grad, const Saved& gate, const Saved& value) {
  const Tensor grads = dense(grad), gates = dense(gate.value()), values = dense(value.value());
  const Tensor d_gate = empty_like(grads), d_value = empty_like(grads);
  const T *g = elements<T>(grads), *x = elements<T>(gates), *v = elements<T>(values);
  T *dx = elements<T>(d_gate), *dv = elements<T>(d_value);
  for_each_sigmoid(x, grads.numel(), [=](Index i, T s) {
    const T arrived = g[i], silu = x[i] * s;
    const T to_gate = arrived * v[i] * (s + silu * (1 - s)), to_value = arrived * silu;
    dx[i] = arrived == 0 ? 0 : to_gate;
    dv[i] = arrived == 0 ? 0 : to_value;
  });
  gate.add(d_gate);
  value.add(d_value);
}

}  // namespace

Tensor swiglu(const Tensor& gate, const Tensor& value) {
  check_floating("swiglu", gate);
  check_same_dtype("swiglu", gate, value);
  check_shape("swiglu", "the value, like the gate,", value, gate.shape());
  const Tensor gates = dense(gate), values = dense(value);
  Tensor y = empty_like(gate);
  kernels::with_float(y.dtype(), [&]<class T>() {
    const T *x = elements<T>(gates), *v = elements<T>(values);
    for_each_sigmoid(x, y.numel(),
                     [=, to = elements<T>(y)](Index i, T s) { to[i] = x[i] * s * v[i]; });
    if (Op op{"swiglu", gate, value}) {
      op.fall_back_on([](const Tensor& g, const Tensor& v) { return silu(g) * v; }, gate, value);
      op.record(y, [gate = op.save(gate), value = op.save(value)](const Tensor& grad) {
        differentiate_swiglu<T>(grad, gate, value);
      });
    }
  });
  return y;
}

Tensor swiglu(const Tensor& x) {
  const Index width = x.size(checked_axis("swiglu", x, -1));
  if (width % 2 != 0) throw Error("swiglu: the last axis of {} has no equal halves", x.shape());
  return swiglu(slice(x, -1, 0, width / 2), slice(x, -1, width / 2));
}

}  // namespace heed
