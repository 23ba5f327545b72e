#include "core/kernels/vector_math.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/vector_math.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <class V>
HWY_INLINE V log1p_of(V x) {
  if constexpr (is_f64<V>) {
    return each_lane(x, std::log1p);
  } else {
    const V near_zero = hn::Log1p(Tag<float>(), within(x, -0.5f, 0.5f));
    return hn::IfThenElse(hn::Abs(x) < splat(0.5f), near_zero, log_of(splat(1.f) + x));
  }
}

template <class V>
HWY_INLINE V expm1_of(V x) {
  if constexpr (is_f64<V>) {
    return each_lane(x, std::expm1);
  } else {
    const SplitExponential<V> e(no_larger_than(x, 1));
    const V near_zero = hn::MulAdd(e.power, e.rest, e.power - splat(1.f));
    return hn::IfThenElse(hn::Abs(x) < splat(1.f), near_zero, exp_of(x) - splat(1.f));
  }
}

// max(x, 0) + log(1 + exp(-|x|))
template <class V>
HWY_INLINE V softplus_of(V x) {
  const V small = exp_of(hn::Neg(hn::Abs(x)));
  const V positive = hn::IfThenElseZero(x > splat<hn::TFromV<V>>(0), x);
  if constexpr (is_f64<V>) {
    return positive + each_lane(small, std::log1p);
  } else {
    return keeping_nan(x, positive + hn::Log1p(Tag<float>(), within(small, 0.f, 1.f)));
  }
}

template <class V>
HWY_INLINE V normal_density(V x) {
  using T = hn::TFromV<V>;
  return splat<T>(std::numbers::inv_sqrtpi / std::numbers::sqrt2) *
         quick_exp_of(splat<T>(-0.5) * x * x);
}

template <class V>
HWY_INLINE V normal_distribution(V x) {
  if constexpr (is_f64<V>) {
    return splat(0.5) * each_lane(x * splat(-1 / std::numbers::sqrt2), std::erfc);
  } else {
    // Highway 1.0 has no Erf. This is Abramowitz and Stegun's 26.2.17, good to 7.5e-8.
    const V t = splat(1.f) / hn::MulAdd(splat(0.2316419f), hn::Abs(x), splat(1.f));
    V series = splat(1.330274429f);
    for (const float term : {-1.821255978f, 1.781477937f, -0.356563782f, 0.319381530f}) {
      series = hn::MulAdd(series, t, splat(term));
    }
    const V tail = normal_density(x) * series * t;
    return hn::IfThenElse(x > splat(0.f), splat(1.f) - tail, tail);
  }
}

template <class V>
HWY_INLINE V erf_of(V x) {
  if constexpr (is_f64<V>) {
    return each_lane(x, std::erf);
  } else {
    // Near 0, where the difference would cancel, the Taylor series.
    V series = splat(-1.f / 1320);
    for (const float term : {1.f / 216, -1.f / 42, 1.f / 10, -1.f / 3, 1.f})
      series = hn::MulAdd(series, x * x, splat(term));
    const V share = normal_distribution(x * splat(std::numbers::sqrt2_v<float>));
    return hn::IfThenElse(hn::Abs(x) < splat(0.5f),
                          splat(2 * std::numbers::inv_sqrtpi_v<float>) * x * series,
                          share + share - splat(1.f));
  }
}

// tanh-GELU is x * gate, where gate = (1 + tanh(u)) / 2 = sigmoid(2u).
template <class V>
HWY_INLINE V gelu_tanh_gate(V x) {
  using T = hn::TFromV<V>;
  return sigmoid_of(x * hn::MulAdd(splat<T>(gelu_tanh_cubic) * x, x, splat<T>(gelu_tanh_linear)));
}

template <class V>
HWY_INLINE V gelu_tanh_slope(V x) {
  using T = hn::TFromV<V>;
  const V gate = gelu_tanh_gate(x);
  const V inner = hn::MulAdd(splat<T>(3 * gelu_tanh_cubic) * x, x, splat<T>(gelu_tanh_linear));
  // Far out the gate is flat, and `inner` may overflow.
  return gate +
         hn::IfThenZeroElse(hn::Abs(x) > splat<T>(30), x * gate * (splat<T>(1) - gate) * inner);
}

// Highway's Sin and Cos hold within ±39,000. The C library takes the rest.
template <bool sine, class V>
HWY_INLINE V wave_of(V x) {
  double (*const exact)(double) = [](double v) { return sine ? std::sin(v) : std::cos(v); };
  if constexpr (is_f64<V>) {
    return each_lane(x, exact);
  } else {
    const auto inside = hn::Abs(x) < splat(39000.f);
    const V safe = hn::IfThenElseZero(inside, x);
    const V y = sine ? hn::Sin(Tag<float>(), safe) : hn::Cos(Tag<float>(), safe);
    return hn::AllTrue(Tag<float>(), inside) ? y : hn::IfThenElse(inside, y, each_lane(x, exact));
  }
}

// a^b for f32 numbers, with the C library's special cases. In f32, exp(b * log(a)) would lose up
// to 7 bits.
HWY_INLINE Vec<double> power_of(Vec<double> a, Vec<double> b) {
  const Tag<double> tag;
  const Vec<double> size = hn::Abs(a), zero = splat(0.0), huge = splat(1e300);
  const Vec<double> log = hn::IfThenElse(size == zero, hn::Neg(huge),
                                         hn::IfThenElse(size < huge, hn::Log(tag, size), size));
  const Vec<double> product = hn::IfThenZeroElse(hn::Or(size == splat(1.0), b == zero), b * log);
  const Vec<double> y = hn::IfThenElse(product < splat(89.0),
                                       hn::Exp(tag, hn::Clamp(product, splat(-200.0), splat(89.0))),
                                       product * splat<double>(INFINITY));
  const auto whole = hn::Floor(b) == b, even = hn::Floor(b * splat(0.5)) == b * splat(0.5);
  const Vec<double> sign = hn::IfThenElseZero(hn::AndNot(even, whole), hn::And(a, splat(-0.0)));
  return hn::IfThenElse(hn::AndNot(whole, hn::And(a < zero, size < huge)), splat<double>(NAN),
                        hn::Or(y, sign));
}

template <class T>
void power(T* y, const T* a, const T* b, Index count) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if constexpr (std::is_same_v<T, float>) {
    const hn::Half<Tag<T>> half;
    const auto raise = [&](auto u, auto v) HWY_ATTR {
      return hn::DemoteTo(
          half, power_of(hn::PromoteTo(Tag<double>(), u), hn::PromoteTo(Tag<double>(), v)));
    };
    return for_each_vector<T>(count, [&](auto at) HWY_ATTR {
      const Vec<T> u = at.load(a), v = at.load(b);
      at.store(y, hn::Combine(Tag<T>(), raise(hn::UpperHalf(half, u), hn::UpperHalf(half, v)),
                              raise(hn::LowerHalf(u), hn::LowerHalf(v))));
    });
  }
#endif
  for (Index i = 0; i < count; ++i) y[i] = std::pow(a[i], b[i]);
}

template <class T>
void apply(Function function, T* y, const T* x, Index count) {
  const auto run = [&](const auto& f) HWY_ATTR {
    for_each_vector<T>(count, [&](auto at) HWY_ATTR { at.store(y, f(at.load(x))); });
  };
  switch (function) {
    case Function::exp: return run([](Vec<T> v) HWY_ATTR { return exp_of(v); });
    case Function::expm1: return run([](Vec<T> v) HWY_ATTR { return expm1_of(v); });
    case Function::log: return run([](Vec<T> v) HWY_ATTR { return log_of(v); });
    case Function::log1p: return run([](Vec<T> v) HWY_ATTR { return log1p_of(v); });
    case Function::sqrt: return run([](Vec<T> v) HWY_ATTR { return hn::Sqrt(v); });
    case Function::erf: return run([](Vec<T> v) HWY_ATTR { return erf_of(v); });
    case Function::bell: return run([](Vec<T> v) HWY_ATTR { return exp_of(hn::Neg(v * v)); });
    case Function::sin: return run([](Vec<T> v) HWY_ATTR { return wave_of<true>(v); });
    case Function::cos: return run([](Vec<T> v) HWY_ATTR { return wave_of<false>(v); });
    case Function::floor: return run([](Vec<T> v) HWY_ATTR { return hn::Floor(v); });
    case Function::ceil: return run([](Vec<T> v) HWY_ATTR { return hn::Ceil(v); });
    case Function::round: return run([](Vec<T> v) HWY_ATTR { return hn::Round(v); });
    case Function::trunc: return run([](Vec<T> v) HWY_ATTR { return hn::Trunc(v); });
    case Function::tanh: return run([](Vec<T> v) HWY_ATTR { return tanh_of(v); });
    case Function::sigmoid: return run([](Vec<T> v) HWY_ATTR { return sigmoid_of(v); });
    case Function::silu: return run([](Vec<T> v) HWY_ATTR { return v * sigmoid_of(v); });
    case Function::softplus: return run([](Vec<T> v) HWY_ATTR { return softplus_of(v); });
    case Function::gelu: return run([](Vec<T> v) HWY_ATTR { return v * normal_distribution(v); });
    case Function::gelu_slope:
      return run([](Vec<T> v) HWY_ATTR { return normal_distribution(v) + v * normal_density(v); });
    case Function::gelu_tanh: return run([](Vec<T> v) HWY_ATTR { return v * gelu_tanh_gate(v); });
    case Function::gelu_tanh_slope:
      return run([](Vec<T> v) HWY_ATTR { return gelu_tanh_slope(v); });
  }
}

template <class T>
void add_scaled(T* y, const T* x, T scale, Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    at.store(y, hn::MulAdd(splat(scale), at.load(x), at.load(y)));
  });
}

template <class T>
T dot(const T* a, const T* b, Index count) {
  Vec<T> sum = splat<T>(0);
  for_each_vector<T>(count,
                     [&](auto at) HWY_ATTR { sum = hn::MulAdd(at.load(a), at.load(b), sum); });
  return sum_lanes(sum);
}

template <class T>
void copy_transposed(Matrix<T> to, const T* from, Index stride) {
  for (Index left = 0; left < to.columns; left += lanes<T>) {
    for (Index top = 0; top < to.rows; top += lanes<T>) {
      // A square at the edge overlaps the one before.
      const Index i = std::min(top, to.rows - lanes<T>), j = std::min(left, to.columns - lanes<T>);
      transpose_square(to.row(i) + j, to.row_stride, from + i + j * stride, stride);
    }
  }
}

template <class T>
void multiply_unpacked(const Matrix<T>& c, const Matrix<const T>& a, const Matrix<const T>& b) {
  const bool by_dots = b.column_stride != 1;
  const hn::CappedTag<T, 1> one;  // For so few columns, a masked store costs more than it saves.
  for (Index i = 0; i < c.rows; ++i) {
    if (!by_dots && c.columns < 4) {
      for (Index j = 0; j < c.columns; ++j) {
        auto sum = hn::Zero(one);
        for (Index k = 0; k < a.columns; ++k)
          sum = hn::MulAdd(hn::Set(one, a(i, k)), hn::Set(one, b.row(k)[j]), sum);
        c.row(i)[j] = hn::GetLane(sum);
      }
      continue;
    }
    for (Index j = 0; j < c.columns && by_dots; ++j) c(i, j) = dot(a.row(i), &b(0, j), a.columns);
    for_each_vector<T>(by_dots ? 0 : c.columns, [&](auto at) HWY_ATTR {
      Vec<T> sum = splat<T>(0);
      for (Index k = 0; k < a.columns; ++k)
        sum = hn::MulAdd(splat(a(i, k)), at.load(b.row(k)), sum);
      at.store(c.row(i), sum);
    });
  }
}

template <class T>
void box_muller(T* y, double* u, const double* v, Index count) {
  const Tag<double> tag;
  for_each_vector<double>(count, [&](auto at) HWY_ATTR {
    at.store(u, hn::Sqrt(splat(-2.0) * hn::Log(tag, splat(1.0) - at.load(u))) *
                    hn::Cos(tag, splat(2 * std::numbers::pi) * at.load(v)));
  });
  std::copy_n(u, count, y);
}

template <class T>
void drop_at_random(T* y, const T* x, Index count, double rate, std::uint64_t key) {
  const auto threshold = static_cast<std::uint32_t>(rate * 0x1p31);
  const T scale = rate < 1 ? static_cast<T>(1 / (1 - rate)) : 0;
  const auto start = static_cast<std::uint32_t>(key), salt = static_cast<std::uint32_t>(key >> 32);
  const auto size = static_cast<int>(count);
#pragma omp simd
  for (int i = 0; i < size; ++i) {
    // MurmurHash3's finaliser: vectors have no 64-bit product before AVX-512.
    std::uint32_t bits = (start + 0x9e3779b9U * static_cast<std::uint32_t>(i)) ^ salt;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    const T kept = x[i] * scale;
    y[i] = bits >> 1 >= threshold ? kept : 0;  // A product with 0 would let infinity through.
  }
}

template <class T>
T additive_score(AdditiveParts<const T> x, Index count) {
  Vec<T> sum = splat<T>(0);
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    sum = hn::MulAdd(tanh_of(at.load(x.query) + at.load(x.key)), at.load(x.v), sum);
  });
  return sum_lanes(sum);
}

template <class T>
void additive_score_backward(AdditiveParts<T> gradients, AdditiveParts<const T> x, T grad,
                             Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    const Vec<T> y = tanh_of(at.load(x.query) + at.load(x.key));
    const Vec<T> slope = splat(grad) * at.load(x.v) * hn::NegMulAdd(y, y, splat<T>(1));
    at.add(gradients.v, splat(grad) * y);
    at.add(gradients.query, slope);
    at.add(gradients.key, slope);
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(void, apply, (Function function, T* y, const T* x, Index count),
                (function, y, x, count));
HEED_DISPATCHED(void, add_scaled, (T * y, const T* x, T scale, Index count), (y, x, scale, count));
HEED_DISPATCHED(T, dot, (const T* a, const T* b, Index count), (a, b, count));
HEED_DISPATCHED(T, additive_score, (AdditiveParts<const T> x, Index count), (x, count));
HEED_DISPATCHED(void, additive_score_backward,
                (AdditiveParts<T> gradients, AdditiveParts<const T> x, T grad, Index count),
                (gradients, x, grad, count));
HEED_DISPATCHED(void, power, (T * y, const T* a, const T* b, Index count), (y, a, b, count));
HEED_DISPATCHED(void, copy_transposed, (Matrix<T> to, const T* from, Index stride),
                (to, from, stride));
HEED_DISPATCHED(void, multiply_unpacked,
                (const Matrix<T>& c, const Matrix<const T>& a, const Matrix<const T>& b),
                (c, a, b));
HEED_DISPATCHED(void, box_muller, (T * y, double* u, const double* v, Index count),
                (y, u, v, count));
HEED_DISPATCHED(void, drop_at_random,
                (T * y, const T* x, Index count, double rate, std::uint64_t key),
                (y, x, count, rate, key));

}  // namespace heed::kernels
#endif
