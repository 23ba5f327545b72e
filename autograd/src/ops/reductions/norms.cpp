#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/norms.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>

#include "autograd/internal/mapping.h"
#include "core/internal/checks.h"

namespace heed {
using namespace detail;

Tensor norm(const Tensor& x, const Axes& axes, const NormOptions& options) {
  check_floating("norm", x);
  check_axes("norm", x, axes);
  const double p = options.p;
  const ReduceOptions keep{.keepdim = options.keepdim};
  if (std::isnan(p)) throw Error("norm: p is NaN");
  if (std::isinf(p)) return p > 0 ? max(abs(x), axes, keep) : min(abs(x), axes, keep);
  if (p == 0) return sum(where(isnan(x), 1, abs(sign(x))), axes, keep);
  if (p == 1) return sum(abs(x), axes, keep);
  const Tensor total = sum(p == 2 ? x * x : pow(abs(x), p), axes, keep);
  // The root's slope at 0 is infinite, so it is never taken there.
  const Tensor is_zero = eq(total, 0), safe = where(is_zero, 1, total);
  return where(is_zero, p > 0 ? 0 : INFINITY, p == 2 ? sqrt(safe) : pow(safe, 1 / p));
}

Tensor normalize(const Tensor& x, Axis axis, const NormalizeOptions& options) {
  check_floating("normalize", x);
  check_not_negative("normalize", "eps", options.eps);
  const Tensor length =
      norm(x, checked_axis("normalize", x, axis), {.p = options.p, .keepdim = true});
  return x / clamp(length, options.eps, INFINITY);
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, Axis along,
                         const CosineSimilarityOptions& options) {
  const char* op = "cosine_similarity";
  check_floating(op, a);
  check_same_dtype(op, a, b);
  check_not_negative(op, "eps", options.eps);
  const Shape shape = broadcast_shape(op, a.shape(), b.shape());
  const int axis = checked_axis(op, expanded(a, shape), along);
  const auto direction = [&](Tensor x) {
    while (x.rank() < shape.rank()) x = unsqueeze(x, 0);
    return normalize(expand(x, x.shape().with(axis, shape[axis])), axis, {.eps = options.eps});
  };
  return sum(direction(a) * direction(b), axis);
}

}  // namespace heed
