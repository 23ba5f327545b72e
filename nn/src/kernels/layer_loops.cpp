#include "nn/src/kernels/layer_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/src/kernels/layer_loops.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <class T>
void keep_where_positive(T* y, const T* x, Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    at.store(y, hn::IfThenZeroElse(at.load(x) <= splat<T>(0), at.load(y)));
  });
}

template <class T>
void swiglu(T* y, const T* gate, const T* value, Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    const Vec<T> x = at.load(gate);
    at.store(y, x * sigmoid_of(x) * at.load(value));
  });
}

template <class T>
void swiglu_backward(T* d_gate, T* d_value, const T* grad, const T* gate, const T* value,
                     Index count) {
  for_each_vector<T>(count, [&](auto at) HWY_ATTR {
    const Vec<T> g = at.load(grad), x = at.load(gate), s = sigmoid_of(x), silu = x * s;
    const auto is_unused = g == splat<T>(0);
    at.store(d_gate,
             hn::IfThenZeroElse(is_unused, g * at.load(value) * (s + silu * (splat<T>(1) - s))));
    at.store(d_value, hn::IfThenZeroElse(is_unused, g * silu));
  });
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
void add_channel_sums(T* sums, T* products, Matrix<const T> x, const T* centre, const T* grad) {
  constexpr Index strip = 8;  // Summing in two levels is more accurate, and overlaps the additions.
  for (Index top = 0; top < x.rows; top += strip) {
    const Index end = std::min(x.rows, top + strip) * x.columns;
    for_each_vector<T>(x.columns, [&](auto at) HWY_ATTR {
      Vec<T> sum = splat<T>(0), product = sum;
      for (Index i = top * x.columns; i < end; i += x.columns) {
        const Vec<T> centred = at.load(x.data + i) - at.load(centre);
        const Vec<T> u = grad != nullptr ? at.load(grad + i) : centred;
        sum = sum + u;
        product = hn::MulAdd(u, centred, product);
      }
      at.add(sums, sum);
      at.add(products, product);
    });
  }
}

template <class T>
void map_channels(T* y, Matrix<const T> x, const T* grad, ChannelMap<T> map) {
  for (Index i = 0; i < x.rows * x.columns; i += x.columns) {
    for_each_vector<T>(x.columns, [=](auto at) HWY_ATTR {
      Vec<T> shift = at.load(map.shift);
      if (grad != nullptr) shift = hn::MulAdd(at.load(grad + i), at.load(map.grad_scale), shift);
      const Vec<T> centred = at.load(x.data + i) - at.load(map.centre);
      at.store(y + i, hn::MulAdd(centred, at.load(map.scale), shift));
    });
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(void, keep_where_positive, (T * y, const T* x, Index count), (y, x, count));
HEED_DISPATCHED(void, swiglu, (T * y, const T* gate, const T* value, Index count),
                (y, gate, value, count));
HEED_DISPATCHED(void, swiglu_backward,
                (T * d_gate, T* d_value, const T* grad, const T* gate, const T* value, Index count),
                (d_gate, d_value, grad, gate, value, count));
HEED_DISPATCHED(T, tanh_dot, (const T* x, const T* u, Index count), (x, u, count));
HEED_DISPATCHED(void, tanh_dot_backward,
                (T * dx, T* du, const T* x, const T* u, T grad, Index count),
                (dx, du, x, u, grad, count));
HEED_DISPATCHED(void, add_channel_sums,
                (T * sums, T* products, Matrix<const T> x, const T* centre, const T* grad),
                (sums, products, x, centre, grad));
HEED_DISPATCHED(void, map_channels, (T * y, Matrix<const T> x, const T* grad, ChannelMap<T> map),
                (y, x, grad, map));

}  // namespace heed::kernels
#endif
