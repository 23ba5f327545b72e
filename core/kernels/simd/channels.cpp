#include "core/kernels/layers/channels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/channels.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <class T>
void pool_row(const PoolRow<T>& row) {
  PoolRow<T> p = row;  // A copy, which the stores cannot alias.
  for (const PoolSpan columns : p.columns) {
    T* const corner = p.x + (p.rows.first * p.width + columns.first) * p.channels;
    const Index down = p.rows.step * p.width * p.channels, across = columns.step * p.channels;
    const auto for_each_pixel = [&](const auto& visit) HEED_INLINED {
      Vec<T> number = splat<T>(0);
      for (Index i = 0; i < p.rows.count; ++i) {
        for (Index j = 0; j < columns.count; ++j, number = number + splat<T>(1))
          visit(corner + i * down + j * across, number);
      }
    };
    const Vec<T> divisor = splat(static_cast<T>(p.rows.divisor * columns.divisor));
    const bool averages = p.choices == nullptr;
    for_each_vector<T>(p.channels, [&](auto at) HEED_INLINED {
      Vec<T> y = splat<T>(0), choice = y;
      if (p.kind == Pooling::largest) {
        y = splat(-std::numeric_limits<T>::infinity());
        for_each_pixel([&](const T* pixel, Vec<T> number) HWY_ATTR {
          const Vec<T> x = at.load(pixel);
          const auto stays = hn::Or(x <= y, hn::IsNaN(y));
          y = hn::IfThenElse(stays, y, x);
          choice = hn::IfThenElse(stays, choice, number);
        });
        at.store(p.choices, choice);
        return at.store(p.y, y);
      }
      if (!averages) choice = at.load(p.choices);
      const auto if_chosen = [&](Vec<T> x, Vec<T> number) HWY_ATTR {
        return averages ? x : hn::IfThenElseZero(number == choice, x);
      };
      if (p.kind == Pooling::gather) {
        for_each_pixel([&](const T* pixel, Vec<T> number)
                           HWY_ATTR { y = y + if_chosen(at.load(pixel), number); });
        return at.store(p.y, averages ? y / divisor : y);
      }
      y = averages ? at.load(p.y) / divisor : at.load(p.y);
      for_each_pixel([&](T* pixel, Vec<T> number)
                         HWY_ATTR { at.add(pixel, if_chosen(y, number)); });
    });
    p.y += p.channels;
    if (!averages) p.choices += p.channels;
  }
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

HEED_DISPATCHED(void, pool_row, (const PoolRow<T>& row), (row));
HEED_DISPATCHED(void, add_channel_sums,
                (T * sums, T* products, Matrix<const T> x, const T* centre, const T* grad),
                (sums, products, x, centre, grad));
HEED_DISPATCHED(void, map_channels, (T * y, Matrix<const T> x, const T* grad, ChannelMap<T> map),
                (y, x, grad, map));

}  // namespace heed::kernels
#endif
