#include "core/kernels/softmax.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/softmax.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <class T>
void softmax_row(T* row, Index count, T scale) {
  static_assert(softmax_row_unit % lanes<T> == 0);
  const Tag<T> tag;
  Vec<T> largest = hn::LoadU(tag, row);
  for (Index i = lanes<T>; i < count; i += lanes<T>)
    largest = hn::Max(largest, hn::LoadU(tag, row + i));
  largest = hn::MaxOfLanes(tag, largest);

  Vec<T> total = splat<T>(0);
  for (Index i = 0; i < count; i += lanes<T>) {
    const Vec<T> term = exp_of((hn::LoadU(tag, row + i) - largest) * splat(scale));
    total = total + term;
    hn::StoreU(term, tag, row + i);
  }
  const Vec<T> factor = splat<T>(1 / sum_lanes(total));
  for (Index i = 0; i < count; i += lanes<T>)
    hn::StoreU(hn::LoadU(tag, row + i) * factor, tag, row + i);
}

// With p the result and g its gradient, the input's is scale * p * (g - p . g).
template <class T>
void softmax_row_backward(T* grad, const T* result, Index count, T scale) {
  const Tag<T> tag;
  Vec<T> total = splat<T>(0);
  for (Index i = 0; i < count; i += lanes<T>)
    total = hn::MulAdd(hn::LoadU(tag, grad + i), hn::LoadU(tag, result + i), total);
  const Vec<T> mean = splat<T>(sum_lanes(total));
  for (Index i = 0; i < count; i += lanes<T>) {
    hn::StoreU(splat(scale) * hn::LoadU(tag, result + i) * (hn::LoadU(tag, grad + i) - mean), tag,
               grad + i);
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "core/kernels/simd/dispatch.h"

namespace heed::kernels {

template <class T>
void softmax_row(T* row, Index count, T scale) {
  HEED_KERNEL(softmax_row, T)(row, count, scale);
}

template <class T>
void softmax_row_backward(T* grad, const T* result, Index count, T scale) {
  HEED_KERNEL(softmax_row_backward, T)(grad, result, count, scale);
}

HEED_FOR_FLOATS(softmax_row);
HEED_FOR_FLOATS(softmax_row_backward);

}  // namespace heed::kernels
#endif
