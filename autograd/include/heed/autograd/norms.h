// The lengths and directions of vectors.
#pragma once

#include <heed/core/tensor.h>

namespace heed {

struct NormOptions {
  /// sum(|x|^p)^(1 / p). Infinity gives the largest |x|, -infinity the smallest, and 0 the number
  /// of elements that are not 0.
  double p = 2;
  bool keepdim = false;
};

/// The elements along `axes` count as one vector. The gradient of a norm of 0 is 0. As in every
/// reduction the axes come second, so PyTorch's `x.norm(1)` is `norm(x, {.p = 1})`.
Tensor norm(const Tensor& x, const Axes& axes, const NormOptions& options = {});

namespace detail {
Axes all_axes(const Tensor& x);
}

/// Of all the elements. A template, so that `norm(x, {0, 1})` names axes.
template <class = void>
Tensor norm(const Tensor& x, const NormOptions& options = {}) {
  return norm(x, detail::all_axes(x), options);
}

struct NormalizeOptions {
  double p = 2;
  double eps = 1e-12;
};

/// x / max(norm(x), eps)
Tensor normalize(const Tensor& x, Axis axis = -1, const NormalizeOptions& options = {});

struct CosineSimilarityOptions {
  /// The least that either norm counts as.
  double eps = 1e-8;
};

/// a . b / (|a| |b|) along `axis` of the shape that both broadcast to, which goes away.
Tensor cosine_similarity(const Tensor& a, const Tensor& b, Axis axis = -1,
                         const CosineSimilarityOptions& options = {});

}  // namespace heed
