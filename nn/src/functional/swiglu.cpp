#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/nn/functional/swiglu.h>

#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "nn/src/kernels/layer_loops.h"

namespace heed {
using namespace detail;

namespace {

template <class T>
void differentiate_swiglu(const Tensor& grad, const Saved& gate, const Saved& value) {
  const Tensor grads = dense(grad), gates = dense(gate.value()), values = dense(value.value());
  const Tensor d_gate = empty_like(grads), d_value = empty_like(grads);
  const T *g = elements<T>(grads), *x = elements<T>(gates), *v = elements<T>(values);
  T *dx = elements<T>(d_gate), *dv = elements<T>(d_value);
  kernels::parallel_blocks(grads.numel(), kernels::parallel_grain, [=](Index i, Index end) {
    kernels::swiglu_backward(dx + i, dv + i, g + i, x + i, v + i, end - i);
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
    kernels::parallel_blocks(y.numel(), kernels::parallel_grain, [&](Index i, Index end) {
      kernels::swiglu(elements<T>(y) + i, x + i, v + i, end - i);
    });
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
