// What every vector kernel shares: a loop whose tail runs the same code as its body, and the
// activation functions. Highway includes this once per instruction set, hence the unusual guard.
#if defined(HEED_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_LANES_INL_H
#undef HEED_LANES_INL_H
#else
#define HEED_LANES_INL_H
#endif

#include <heed/core/dtype.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "core/kernels/simd/dispatch.h"

// For a lambda whose vectors must stay in registers.
#define HEED_INLINED HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
inline constexpr Index lanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE Vec<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

// Where masked lanes are never touched, a tail need not go through a copy, which stalls the load.
// AMD leaves open whether AVX2's may fault, so those must stay within the page.
HWY_INLINE bool allows_masked_access(const void* first) {
  constexpr std::uintptr_t page = 4096;
  return HWY_TARGET == HWY_AVX3 ||
         (HWY_TARGET == HWY_AVX2 && reinterpret_cast<std::uintptr_t>(first) % page <= page - 32);
}

// One vector's place in a set of arrays. The last may be partial: its other lanes load as zero.
template <class T, bool partial>
struct Place {
  Index first;
  Index count;

  HWY_INLINE Vec<T> load(const T* array) const {
    if constexpr (!partial) return hn::LoadU(Tag<T>(), array + first);
    if (allows_masked_access(array + first))
      return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), array + first);
    HWY_ALIGN T padded[lanes<T>] = {};
    std::memcpy(padded, array + first, count * sizeof(T));
    return hn::Load(Tag<T>(), padded);
  }

  HWY_INLINE void store(T* array, Vec<T> value) const {
    if constexpr (!partial) return hn::StoreU(value, Tag<T>(), array + first);
    if (allows_masked_access(array + first))
      return hn::BlendedStore(value, hn::FirstN(Tag<T>(), count), Tag<T>(), array + first);
    HWY_ALIGN T padded[lanes<T>];
    hn::Store(value, Tag<T>(), padded);
    std::memcpy(array + first, padded, count * sizeof(T));
  }

  HWY_INLINE void add(T* array, Vec<T> value) const { store(array, load(array) + value); }

  // `value`, with `other` in the lanes past the end.
  HWY_INLINE Vec<T> or_else(Vec<T> value, Vec<T> other) const {
    return partial ? hn::IfThenElse(hn::FirstN(Tag<T>(), count), value, other) : value;
  }
};

// Calls body(place) for each vector of `count` elements.
template <class T, class Body>
HWY_INLINE void for_each_vector(Index count, const Body& body) {
  Index first = 0;
  for (; first + lanes<T> <= count; first += lanes<T>) body(Place<T, false>{first, lanes<T>});
  if (first < count) body(Place<T, true>{first, count - first});
}

// Copies a square of a column-major matrix, one vector wide, into rows.
template <class T>
HWY_INLINE void transpose_square(T* to, Index row_stride, const T* from, Index column_stride) {
  constexpr int size = lanes<T>;
  Vec<T> rows[size];
#pragma GCC unroll 16
  for (int i = 0; i < size; ++i) rows[i] = hn::LoadU(Tag<T>(), from + i * column_stride);
#if HWY_TARGET != HWY_SCALAR
  // Each round moves one bit of an element's lane number into its vector's number.
  constexpr int rounds = std::countr_zero<unsigned>(size);
#pragma GCC unroll 4
  for (int round = 0; round < rounds; ++round) {
    Vec<T> next[size];
#pragma GCC unroll 8
    for (int i = 0; i < size / 2; ++i) {
      next[i] = hn::ConcatEven(Tag<T>(), rows[2 * i + 1], rows[2 * i]);
      next[i + size / 2] = hn::ConcatOdd(Tag<T>(), rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < size; ++i) rows[i] = next[i];
  }
#endif
#pragma GCC unroll 16
  for (int i = 0; i < size; ++i) hn::StoreU(rows[i], Tag<T>(), to + i * row_stride);
}

template <class V>
HWY_INLINE auto sum_lanes(V x) {
  return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), x));
}

template <class V>
inline constexpr bool is_f64 = std::is_same_v<hn::TFromV<V>, double>;

// sum + a * b. Left to choose among AVX2's three forms, GCC moves the sums about, and spills two.
template <class V>
HWY_INLINE V add_product(V sum, V a, V b) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (!is_f64<V>) {
    auto raw = sum.raw;
    asm("vfmadd231ps %2, %1, %0" : "+x"(raw) : "x"(a.raw), "x"(b.raw));
    return {raw};
  }
#endif
  return hn::MulAdd(a, b, sum);
}

// f64 takes the C library's functions, lane by lane: they hold over the whole range.
template <class V>
HWY_INLINE V each_lane(V x, double (*function)(double)) {
  using T = hn::TFromV<V>;
  HWY_ALIGN T values[lanes<T>];
  hn::Store(x, Tag<T>(), values);
  for (T& value : values) value = static_cast<T>(function(value));
  return hn::Load(Tag<T>(), values);
}

template <class V>
HWY_INLINE V keeping_nan(V x, V result) {
  return hn::IfThenElse(hn::IsNaN(x), x, result);
}

// Written with comparisons, because Min and Max treat NaN differently on each CPU. NaN gives `low`.
template <class V>
HWY_INLINE V within(V x, float low, float high) {
  const V above_low = hn::IfThenElse(x > splat(low), x, splat(low));
  return hn::Min(above_low, splat(high));
}

template <class V>
HWY_INLINE V exp_of(V x) {
  if constexpr (is_f64<V>) {
    return each_lane(x, std::exp);
  } else {
    // Highway's Exp holds within ±104, which is already 0 or infinity in f32.
    return keeping_nan(x, hn::Exp(Tag<float>(), within(x, -104.f, 104.f)));
  }
}

template <class V>
HWY_INLINE V log_of(V x) {
  if constexpr (is_f64<V>) {
    return each_lane(x, std::log);
  } else {
    // Highway's Log covers only positive, finite numbers.
    using Limits = std::numeric_limits<float>;
    const V inside = hn::Log(Tag<float>(), within(x, Limits::min(), Limits::max()));
    const V edge = hn::IfThenElse(x == splat(0.f), splat(-Limits::infinity()),
                                  hn::IfThenElse(x > splat(0.f), x, splat(Limits::quiet_NaN())));
    return hn::IfThenElse(hn::And(x > splat(0.f), x <= splat(Limits::max())), inside, edge);
  }
}

// e^x as power * (1 + rest), where power is 2 to a whole number. It takes a third of the
// instructions of Highway's Exp, for f32 within ±88. NaN is kept.
template <class V>
struct SplitExponential {
  HWY_INLINE explicit SplitExponential(V x) {
    // Adding this rounds to a whole number, and leaves its biased exponent in the lowest bits.
    const V rounder = splat(0x1.8p23f + 127);
    const V rounded = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), rounder);
    power = hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(hn::BitCast(Tag<int>(), rounded)));
    const V r = hn::NegMulAdd(rounded - rounder, splat(std::numbers::ln2_v<float>), x);
    V series = splat(0.00138825097f);  // A minimax fit within ±ln(2) / 2, good to 2e-8.
    for (const float term : {0.00836658073f, 0.0416672018f, 0.166665432f, 0.499999981f})
      series = hn::MulAdd(series, r, splat(term));
    rest = hn::MulAdd(series, r * r, r);
  }

  V power, rest;
};

// e^x, which in f32 is 0 or infinite past ±88. For a softmax's terms, and other decays.
template <class V>
HWY_INLINE V quick_exp_of(V x) {
  if constexpr (is_f64<V>) {
    return exp_of(x);
  } else {
    const SplitExponential<V> e(hn::IfThenElse(x < splat(-88.f), splat(-88.f), x));
    return hn::IfThenElse(x > splat(88.f), splat(INFINITY), hn::MulAdd(e.power, e.rest, e.power));
  }
}

// NaN is kept. Not by CopySign, which Clang 14 gets wrong here for AVX-512.
template <class V>
HWY_INLINE V no_larger_than(V x, float size) {
  const V below = hn::IfThenElse(x > splat(size), splat(size), x);
  return hn::IfThenElse(below < splat(-size), splat(-size), below);
}

// m / (m + 2), where m = e^2x - 1 keeps its precision near 0.
template <class V>
HWY_INLINE V tanh_of(V x) {
  if constexpr (is_f64<V>) {
    return each_lane(x, std::tanh);
  } else {
    const SplitExponential<V> e(no_larger_than(x + x, 20));
    const V m = hn::MulAdd(e.power, e.rest, e.power - splat(1.f));
    return m / (m + splat(2.f));
  }
}

template <class V>
HWY_INLINE V sigmoid_of(V x) {
  const V one = splat<hn::TFromV<V>>(1);
  if constexpr (is_f64<V>) {
    return one / (one + exp_of(hn::Neg(x)));
  } else {
    const SplitExponential<V> e(no_larger_than(hn::Neg(x), 88));
    return one / hn::MulAdd(e.power, e.rest, e.power + one);
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
