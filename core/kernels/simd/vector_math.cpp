#include "core/kernels/vector_math.h"

#include <limits>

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

template <class T>
void apply(Function function, T* y, const T* x, Index count) {
  const auto run = [&](const auto& f) HWY_ATTR {
    for_each_vector<T>(count, [&](auto at) HWY_ATTR { at.store(y, f(at.load(x))); });
  };
  switch (function) {
    case Function::exp: return run([](Vec<T> v) HWY_ATTR { return exp_of(v); });
    case Function::log: return run([](Vec<T> v) HWY_ATTR { return log_of(v); });
    case Function::sqrt: return run([](Vec<T> v) HWY_ATTR { return hn::Sqrt(v); });
    case Function::tanh: return run([](Vec<T> v) HWY_ATTR { return tanh_of(v); });
    case Function::sigmoid: return run([](Vec<T> v) HWY_ATTR { return sigmoid_of(v); });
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

HEED_FOR_FLOATS(apply);
HEED_FOR_FLOATS(add_scaled);
HEED_FOR_FLOATS(set_scaled);
HEED_FOR_FLOATS(dot);
HEED_FOR_FLOATS(tanh_dot);
HEED_FOR_FLOATS(tanh_dot_backward);

}  // namespace heed::kernels
#endif
