#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/normalization.h>
#include <heed/autograd/reductions.h>
#include <heed/core/creation.h>

#include <limits>

#include "autograd/internal/op.h"
#include "core/kernels/layers/normalization.h"
#include "core/kernels/parallel.h"

namespace heed {
using namespace detail;
using kernels::RowNorm;

namespace {

const char* row_norm_name(RowNorm kind) { return kind == RowNorm::rms ? "rms_norm" : "layer_norm"; }

Tensor composed_row_norm(RowNorm kind, double eps, const Tensor& x, const Tensor& weight,
                         const Tensor& bias) {
  const auto row_means = [](const Tensor& rows) { return mean(rows, -1, {.keepdim = true}); };
  const Tensor centred = kind == RowNorm::rms ? x : x - row_means(x);
  return centred / sqrt(row_means(centred * centred) + eps) * weight + bias;
}

template <class T>
void differentiate_layer_norm(RowNorm kind, const Tensor& grad, const Saved& x, const Saved& weight,
                              const Input& bias,
                              const std::vector<kernels::RowMoments<T>>& moments) {
  const Tensor g = dense(grad), rows = dense(x.value()), gains = dense(weight.value());
  const Index width = gains.numel();
  const Index block = std::max<Index>(8, kernels::items_per_grain(width));
  const Tensor dx = empty_like(rows);
  // One row of partial sums for each block of rows.
  const Tensor d_weight = zeros({kernels::ceil_div(std::ssize(moments), block), width}, g.dtype());
  const Tensor d_bias = zeros_like(d_weight);
  const bool guarded = NanGuard::is_active();
  kernels::parallel_blocks(std::ssize(moments), block, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const bool ignored = guarded && !std::isfinite(moments[i].mean + moments[i].scale);
      kernels::normalize_row_backward<T>(
          kind, elements<T>(dx) + i * width, elements<T>(d_weight) + begin / block * width,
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
Tensor normalized(RowNorm kind, const Tensor& x, const Tensor& weight, const Tensor& bias,
                  double eps) {
  const Tensor rows = dense(x), gains = dense(weight), shifts = dense(bias);
  const Index width = x.size(-1);
  Tensor y = empty_like(x);
  std::vector<kernels::RowMoments<T>> moments(x.numel() / width);
  kernels::parallel_blocks(
      std::ssize(moments), kernels::items_per_grain(width), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          moments[i] = kernels::normalize_row<T>(kind, elements<T>(y) + i * width,
                                                 elements<T>(rows) + i * width, elements<T>(gains),
                                                 elements<T>(shifts), width, eps);
        }
      });
  if (Op op{row_norm_name(kind), x, weight, bias}) {
    // Under RMS, an infinity spoils only its own place, and makes the row's scale 0.
    op.guard_nans_unless(
        product_looks_finite(y) &&
        std::all_of(moments.begin(), moments.end(), [](auto m) { return m.scale > 0; }));
    op.fall_back_on(std::bind_front(composed_row_norm, kind, eps), x, weight, bias);
    op.record(y, [kind, x = op.save(x), weight = op.save(weight), bias = op.input(bias),
                  moments = std::move(moments)](const Tensor& grad) {
      differentiate_layer_norm<T>(kind, grad, x, weight, bias, moments);
    });
  }
  return y;
}

Tensor checked_row_norm(RowNorm kind, const Tensor& x, const Tensor& weight, const Tensor& bias,
                        double eps) {
  const char* op = row_norm_name(kind);
  check_floating(op, x);
  const Index width = x.size(checked_axis(op, x, -1));
  check_positive(op, "the width", width);
  check_not_negative(op, "eps", eps);
  const auto given_or = [&](const Tensor& given, double value) {
    if (!given.defined()) return full({width}, value, x.dtype());
    check_same_dtype(op, x, given);
    if (given.shape() != Shape{width}) {
      throw Error("{}: the input {} does not fit a weight or bias {}", op, x.shape(),
                  given.shape());
    }
    return given;
  };
  return kernels::with_float(x.dtype(), [&]<class T>() {
    return normalized<T>(kind, x, given_or(weight, 1), given_or(bias, 0), eps);
  });
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps) {
  return checked_row_norm(RowNorm::layer, x, weight, bias, eps);
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, std::optional<double> eps) {
  check_floating("rms_norm", x);
  const double epsilon = kernels::with_float(
      x.dtype(), []<class T>() -> double { return std::numeric_limits<T>::epsilon(); });
  return checked_row_norm(RowNorm::rms, x, weight, {}, eps.value_or(epsilon));
}

Sequences rms_norm(const Sequences& x, const Tensor& weight, std::optional<double> eps) {
  return x.with_values(rms_norm(token_features("rms_norm", x), weight, eps));
}

Sequences layer_norm(const Sequences& x, const Tensor& weight, const Tensor& bias, double eps) {
  return x.with_values(layer_norm(token_features("layer_norm", x), weight, bias, eps));
}

}  // namespace heed
