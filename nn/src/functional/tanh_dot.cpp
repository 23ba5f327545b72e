#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/core/creation.h>
#include <heed/nn/detail/fused.h>

#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "core/kernels/vector_math.h"
#include "nn/src/kernels/layer_loops.h"

namespace heed::detail {
namespace {

template <class T>
void differentiate_tanh_dot(const Tensor& grad, const Saved& x, const Saved& u) {
  const Tensor g = dense(grad), rows = dense(x.value()), query = dense(u.value());
  const Index width = query.numel();
  const Index block = kernels::items_per_grain(width);
  const Tensor dx = empty_like(rows);
  const Tensor du_parts = zeros({kernels::ceil_div(rows.size(0), block), width}, g.dtype());
  kernels::parallel_blocks(rows.size(0), block, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      kernels::tanh_dot_backward<T>(
          elements<T>(dx) + i * width, elements<T>(du_parts) + begin / block * width,
          elements<T>(rows) + i * width, elements<T>(query), elements<T>(g)[i], width);
    }
  });
  x.add(dx);
  u.add(du_parts);
}

}  // namespace

Tensor tanh_dot(const Tensor& x, const Tensor& u) {
  const Tensor rows = dense(x), query = dense(u);
  const Index width = u.numel();
  Tensor y = empty({x.size(0), 1}, x.dtype());
  kernels::with_float(x.dtype(), [&]<class T>() {
    kernels::parallel_blocks(
        x.size(0), kernels::items_per_grain(width), [&](Index begin, Index end) {
          for (Index i = begin; i < end; ++i) {
            elements<T>(y)[i] =
                kernels::tanh_dot<T>(elements<T>(rows) + i * width, elements<T>(query), width);
          }
        });
    if (Op op{"attention scores", x, u}) {
      op.guard_nans_unless(looks_finite(y));
      op.fall_back_on([](const Tensor& x, const Tensor& u) { return linear(tanh(x), u); }, x, u);
      op.record(y, [x = op.save(x), u = op.save(u)](const Tensor& grad) {
        differentiate_tanh_dot<T>(grad, x, u);
      });
    }
  });
  return y;
}

}  // namespace heed::detail
