#include "nn/src/kernels/pooling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/src/kernels/pooling.cpp"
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

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(void, pool_row, (const PoolRow<T>& row), (row));

}  // namespace heed::kernels
#endif
