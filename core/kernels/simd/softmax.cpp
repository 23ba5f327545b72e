#include "core/kernels/softmax.h"

#include <limits>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/softmax.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// 2^x for x <= 0, in half the instructions of a general exponential. NaN is kept.
template <class V>
HWY_INLINE V power_of_two(V x) {
  if constexpr (is_f64<V>) {
    return each_lane(x, std::exp2);
  } else {
    // Adding this rounds x, and leaves the result's biased exponent in the lowest bits.
    const V rounder = splat(0x1.8p23f + 127);
    const V rounded = x + rounder;
    const V fraction = x - (rounded - rounder);
    V series = splat(0.00132647274f);  // A minimax fit within ±0.5, good to 1e-7.
    for (const float term : {0.00967151297f, 0.0555073375f, 0.240222421f, 0.693146978f, 1.f})
      series = hn::MulAdd(series, fraction, splat(term));
    const V whole = hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(hn::BitCast(Tag<int>(), rounded)));
    return hn::IfThenZeroElse(x < splat(-126.f), series * whole);
  }
}

// A pass over a row waits for the one before it, so each pass takes a few rows, which overlap.
inline constexpr Index rows_together = 4;

template <class T>
void softmax_rows(Matrix<T> rows, T scale) {
  static_assert(softmax_row_unit % lanes<T> == 0);
  const Tag<T> tag;
  const Vec<T> rate = splat(scale * std::numbers::log2e_v<T>);
  const Index count = rows.columns;
  for (Index top = 0; top < rows.rows; top += rows_together) {
    const Index height = std::min(rows_together, rows.rows - top);
    Vec<T> largest[rows_together], factors[rows_together];
    for (Index r = 0; r < height; ++r) {
      const T* row = rows.row(top + r);
      Vec<T> most = splat(std::numeric_limits<T>::lowest());
      for (Index i = 0; i < count; i += lanes<T>) most = hn::Max(most, hn::LoadU(tag, row + i));
      largest[r] = hn::MaxOfLanes(tag, most);
    }
    for (Index r = 0; r < height; ++r) {
      T* row = rows.row(top + r);
      const Vec<T> most = largest[r];
      Vec<T> total = splat<T>(0);
      for (Index i = 0; i < count; i += lanes<T>) {
        const Vec<T> term = power_of_two((hn::LoadU(tag, row + i) - most) * rate);
        total = total + term;
        hn::StoreU(term, tag, row + i);
      }
      factors[r] = splat<T>(sum_lanes(total) == 0 ? 0 : 1 / sum_lanes(total));
    }
    for (Index r = 0; r < height; ++r) {
      T* row = rows.row(top + r);
      const Vec<T> factor = factors[r];
      for (Index i = 0; i < count; i += lanes<T>)
        hn::StoreU(hn::LoadU(tag, row + i) * factor, tag, row + i);
    }
  }
}

// With p the result and g its gradient, the input's is scale * p * (g - p . g).
template <class T>
void softmax_rows_backward(Matrix<T> grad, Matrix<const T> result, T scale) {
  const Tag<T> tag;
  for (Index top = 0; top < grad.rows; top += rows_together) {
    const Index height = std::min(rows_together, grad.rows - top);
    T means[rows_together];
    for (Index r = 0; r < height; ++r) {
      const T *g = grad.row(top + r), *p = result.row(top + r);
      Vec<T> total = splat<T>(0);
      for (Index i = 0; i < grad.columns; i += lanes<T>)
        total = hn::MulAdd(hn::LoadU(tag, g + i), hn::LoadU(tag, p + i), total);
      means[r] = sum_lanes(total);
    }
    for (Index r = 0; r < height; ++r) {
      T* g = grad.row(top + r);
      const T* p = result.row(top + r);
      const Vec<T> mean = splat(means[r]);
      for (Index i = 0; i < grad.columns; i += lanes<T>)
        hn::StoreU(splat(scale) * hn::LoadU(tag, p + i) * (hn::LoadU(tag, g + i) - mean), tag,
                   g + i);
    }
  }
}

template <class T>
void dot_rows(T* y, Matrix<const T> rows, const T* x) {
  for (Index i = 0; i < rows.rows; ++i) {
    Vec<T> sum = splat<T>(0);
    for_each_vector<T>(rows.columns, [&](auto at) HWY_ATTR {
      sum = hn::MulAdd(at.load(rows.row(i)), at.load(x), sum);
    });
    y[i] = sum_lanes(sum);
  }
}

// A few rows at a time, so that they are read in order while each sum stays in a register.
template <class T>
void add_weighted_rows(T* y, Matrix<const T> rows, const T* weights) {
  constexpr Index together = 8;
  for (Index top = 0; top < rows.rows; top += together) {
    const Index end = std::min(top + together, rows.rows);
    for_each_vector<T>(rows.columns, [&](auto at) HWY_ATTR {
      Vec<T> sum = splat<T>(0);
      for (Index i = top; i < end; ++i)
        sum = hn::MulAdd(splat(weights[i]), at.load(rows.row(i)), sum);
      at.add(y, sum);
    });
  }
}

template <class T>
LogitTotals<T> logit_totals(const T* logits, Index count) {
  const Tag<T> tag;
  Vec<T> largest = splat<T>(-INFINITY), total = splat<T>(0), sum = total;
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    largest = hn::IfThenElse(hn::FirstN(tag, at.count), hn::Max(largest, at.load(logits)), largest);
  });
  largest = hn::MaxOfLanes(tag, largest);
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    const auto real = hn::FirstN(tag, at.count);
    const Vec<T> shifted = hn::IfThenElseZero(real, at.load(logits) - largest);
    total =
        total + hn::IfThenElseZero(real, power_of_two(shifted * splat(std::numbers::log2e_v<T>)));
    sum = sum + shifted;
  });
  return {hn::GetLane(largest), std::log(sum_lanes(total)), sum_lanes(sum)};
}

template <class T>
void scaled_softmax(T* y, const T* logits, Index count, LogitTotals<T> totals, T scale, T offset) {
  const Vec<T> factor = splat(scale * std::exp(-totals.log_total));
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    const Vec<T> shifted = at.load(logits) - splat(totals.largest);
    at.store(y, hn::MulAdd(power_of_two(shifted * splat(std::numbers::log2e_v<T>)), factor,
                           splat(offset)));
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(void, softmax_rows, (Matrix<T> rows, T scale), (rows, scale));
HEED_DISPATCHED(void, softmax_rows_backward, (Matrix<T> grad, Matrix<const T> result, T scale),
                (grad, result, scale));
HEED_DISPATCHED(void, dot_rows, (T * y, Matrix<const T> rows, const T* x), (y, rows, x));
HEED_DISPATCHED(void, add_weighted_rows, (T * y, Matrix<const T> rows, const T* weights),
                (y, rows, weights));
HEED_DISPATCHED(LogitTotals<T>, logit_totals, (const T* logits, Index count), (logits, count));
HEED_DISPATCHED(void, scaled_softmax,
                (T * y, const T* logits, Index count, LogitTotals<T> totals, T scale, T offset),
                (y, logits, count, totals, scale, offset));

}  // namespace heed::kernels
#endif
