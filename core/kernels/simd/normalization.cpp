#include "core/kernels/layers/normalization.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/normalization.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// The mean of term(place) over a row. Lanes past its end count for nothing.
template <class T, class Term>
HWY_INLINE T mean_of(Index width, const Term& term) {
  Vec<T> sum = splat<T>(0);
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    sum = sum + hn::IfThenElseZero(hn::FirstN(Tag<T>(), at.count), term(at));
  });
  return sum_lanes(sum) / static_cast<T>(width);
}

template <class T>
RowMoments<T> normalize_row(RowNorm kind, T* y, const T* x, const T* weight, const T* bias,
                            Index width, T eps) {
  // Sums of differences, because a large mean would otherwise swamp a small spread.
  const auto from_first = [&](auto at) HWY_ATTR { return at.load(x) - splat(x[0]); };
  const T mean = kind == RowNorm::rms ? 0 : x[0] + mean_of<T>(width, from_first);
  const auto centred = [&](auto at) HWY_ATTR { return at.load(x) - splat(mean); };
  const T variance = mean_of<T>(width, [&](auto at) HWY_ATTR { return centred(at) * centred(at); });
  const T scale = 1 / std::sqrt(variance + eps);
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    at.store(y, hn::MulAdd(centred(at) * splat(scale), at.load(weight), at.load(bias)));
  });
  return {mean, scale};
}

// With n the normalised row and g its gradient, dx = scale * (g - mean(g) - n * mean(g * n)).
template <class T>
void normalize_row_backward(RowNorm kind, T* dx, T* d_weight, T* d_bias, const T* grad, const T* x,
                            const T* weight, Index width, RowMoments<T> moments) {
  const auto n = [&](auto at)
                     HWY_ATTR { return (at.load(x) - splat(moments.mean)) * splat(moments.scale); };
  const auto g = [&](auto at) HWY_ATTR { return at.load(grad) * at.load(weight); };
  const T mean_g = kind == RowNorm::rms ? 0 : mean_of<T>(width, g);
  const T mean_gn = mean_of<T>(width, [&](auto at) HWY_ATTR { return g(at) * n(at); });
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    at.add(d_weight, at.load(grad) * n(at));
    at.add(d_bias, at.load(grad));
    at.store(dx,
             splat(moments.scale) * hn::NegMulAdd(n(at), splat(mean_gn), g(at) - splat(mean_g)));
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(RowMoments<T>, normalize_row,
                (RowNorm kind, T* y, const T* x, const T* weight, const T* bias, Index width,
                 T eps),
                (kind, y, x, weight, bias, width, eps));
HEED_DISPATCHED(void, normalize_row_backward,
                (RowNorm kind, T* dx, T* d_weight, T* d_bias, const T* grad, const T* x,
                 const T* weight, Index width, RowMoments<T> moments),
                (kind, dx, d_weight, d_bias, grad, x, weight, width, moments));

}  // namespace heed::kernels
#endif
