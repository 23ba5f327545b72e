#include "core/kernels/vector_math.h"

#include <limits>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/vector_math.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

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
  return splat<T>(std::numbers::inv_sqrtpi / std::numbers::sqrt2) * exp_of(splat<T>(-0.5) * x * x);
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
void set_scaled(T* y, const T* x, T scale, Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR { at.store(y, splat(scale) * at.load(x)); });
}

template <class T>
void keep_where_positive(T* y, const T* x, Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    at.store(y, hn::IfThenZeroElse(at.load(x) <= splat<T>(0), at.load(y)));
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
T tanh_dot(const T* x, const T* u, Index count) {
  Vec<T> sum = splat<T>(0);
  for_each_vector<T>(
      count, [&](auto at) HWY_ATTR { sum = hn::MulAdd(tanh_of(at.load(x)), at.load(u), sum); });
  return sum_lanes(sum);
}

template <class T>
void tanh_dot_backward(T* dx, T* du, const T* x, const T* u, T grad, Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    const Vec<T> y = tanh_of(at.load(x));
    at.add(du, splat(grad) * y);
    at.store(dx, splat(grad) * at.load(u) * hn::NegMulAdd(y, y, splat<T>(1)));
  });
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
#include "core/kernels/simd/dispatch.h"

namespace heed::kernels {

template <class T>
void apply(Function function, T* y, const T* x, Index count) {
  HEED_KERNEL(apply, T)(function, y, x, count);
}

template <class T>
void add_scaled(T* y, const T* x, T scale, Index count) {
  HEED_KERNEL(add_scaled, T)(y, x, scale, count);
}

template <class T>
void set_scaled(T* y, const T* x, T scale, Index count) {
  HEED_KERNEL(set_scaled, T)(y, x, scale, count);
}

template <class T>
void keep_where_positive(T* y, const T* x, Index count) {
  HEED_KERNEL(keep_where_positive, T)(y, x, count);
}

template <class T>
T dot(const T* a, const T* b, Index count) {
  return HEED_KERNEL(dot, T)(a, b, count);
}

template <class T>
T tanh_dot(const T* x, const T* u, Index count) {
  return HEED_KERNEL(tanh_dot, T)(x, u, count);
}

template <class T>
void tanh_dot_backward(T* dx, T* du, const T* x, const T* u, T grad, Index count) {
  HEED_KERNEL(tanh_dot_backward, T)(dx, du, x, u, grad, count);
}

template <class T>
T additive_score(AdditiveParts<const T> x, Index count) {
  return HEED_KERNEL(additive_score, T)(x, count);
}

template <class T>
void additive_score_backward(AdditiveParts<T> gradients, AdditiveParts<const T> x, T grad,
                             Index count) {
  HEED_KERNEL(additive_score_backward, T)(gradients, x, grad, count);
}

HEED_FOR_FLOATS(additive_score);
HEED_FOR_FLOATS(additive_score_backward);
HEED_FOR_FLOATS(apply);
HEED_FOR_FLOATS(add_scaled);
HEED_FOR_FLOATS(set_scaled);
HEED_FOR_FLOATS(keep_where_positive);
HEED_FOR_FLOATS(dot);
HEED_FOR_FLOATS(tanh_dot);
HEED_FOR_FLOATS(tanh_dot_backward);

}  // namespace heed::kernels
#endif
