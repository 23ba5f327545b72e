#include <heed/autograd/normalization.h>
#include <heed/core/creation.h>

#include "autograd/src/op.h"
#include "core/kernels/normalization.h"
#include "core/kernels/parallel.h"

namespace heed {
using namespace detail;

namespace {

template <class T>
void differentiate_layer_norm(const Tensor& grad, const Saved& x, const Saved& weight,
                              const Input& bias,
                              const std::vector<kernels::RowMoments<T>>& moments) {
  const Tensor g = dense(grad), rows = dense(x.value()), gains = dense(weight.value());
  const Index width = gains.numel();
  const Index block = std::max<Index>(8, kernels::items_per_grain(width));
  const Tensor dx = empty_like(rows);
  // One row of partial sums for each block of rows.
  const Tensor d_weight = zeros({kernels::ceil_div(std::ssize(moments), block), width}, g.dtype());
  const Tensor d_bias = zeros_like(d_weight);
  const bool shielded = Shield::is_up();
  kernels::parallel_blocks(std::ssize(moments), block, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const bool ignored = shielded && !std::isfinite(moments[i].mean + moments[i].scale);
      kernels::normalize_row_backward<T>(
          elements<T>(dx) + i * width, elements<T>(d_weight) + begin / block * width,
          elements<T>(d_bias) + begin / block * width, elements<T>(g) + i * width,
          elements<T>(rows) + i * width, elements<T>(gains), width,
          ignored ? kernels::RowMoments<T>{0, 0} : moments[i]);
    }
  });
  x.add(dx);
  weight.add(d_weight);
  bias.add(d_bias);
}

template <class T>
Tensor normalized(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps) {
  const Tensor rows = dense(x), gains = dense(weight), shifts = dense(bias);
  const Index width = x.size(-1);
  Tensor y = empty_like(x);
  std::vector<kernels::RowMoments<T>> moments(x.numel() / width);
  kernels::parallel_blocks(
      std::ssize(moments), kernels::items_per_grain(width), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          moments[i] =
              kernels::normalize_row<T>(elements<T>(y) + i * width, elements<T>(rows) + i * width,
                                        elements<T>(gains), elements<T>(shifts), width, eps);
        }
      });
  if (Op op{"layer_norm", x, weight, bias}) {
    op.shield_unless(product_looks_finite(y));
    op.record(y, [x = op.save(x), weight = op.save(weight), bias = op.input(bias),
                  moments = std::move(moments)](const Tensor& grad) {
      differentiate_layer_norm<T>(grad, x, weight, bias, moments);
    });
  }
  return y;
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps) {
  check_floating("layer_norm", x);
  const Index width = x.size(checked_axis("layer_norm", x, -1));
  check_positive("layer_norm", "the width", width);
  check_not_negative("layer_norm", "eps", eps);
  const auto given_or = [&](const Tensor& given, double value) {
    if (!given.defined()) return full({width}, value, x.dtype());
    check_same_dtype("layer_norm", x, given);
    if (given.shape() != Shape{width}) {
      throw Error("layer_norm: the input {} does not fit a weight or bias {}", x.shape(),
                  given.shape());
    }
    return given;
  };
  return kernels::with_float(x.dtype(), [&]<class T>() {
    return normalized<T>(x, given_or(weight, 1), given_or(bias, 0), eps);
  });
}

Sequences layer_norm(const Sequences& x, const Tensor& weight, const Tensor& bias, double eps) {
  return x.with_values(layer_norm(token_features("layer_norm", x), weight, bias, eps));
}

}  // namespace heed
