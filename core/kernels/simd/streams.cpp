#include "core/kernels/streams.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/streams.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <class T>
void add_rows(double* totals, const T* x, Index rows, Index width) {
  for (; rows >= 4; rows -= 4, x += 4 * width) {
#pragma omp simd
    for (Index j = 0; j < width; ++j)
      totals[j] = totals[j] + x[j] + x[width + j] + x[2 * width + j] + x[3 * width + j];
  }
  for (; rows > 0; --rows, x += width) {
#pragma omp simd
    for (Index j = 0; j < width; ++j) totals[j] += x[j];
  }
}

template <class T>
void find_column_peaks(T* peaks, Index* positions, const T* x, Index rows, Index width, T sign) {
  for_each_vector<T>(width, [&](auto at) HWY_ATTR {
    Vec<T> best = at.load(x), where = splat<T>(0);
    for (Index i = 1; i < rows; ++i) {
      const Vec<T> value = at.load(x + i * width);
      const auto stays = hn::Or(value * splat(sign) <= best * splat(sign), hn::IsNaN(best));
      best = hn::IfThenElse(stays, best, value);
      where = hn::IfThenElse(stays, where, splat(static_cast<T>(i)));
    }
    at.store(peaks, best);
    HWY_ALIGN T found[lanes<T>];
    hn::Store(where, Tag<T>(), found);
    for (Index j = 0; j < at.count; ++j) positions[at.first + j] = static_cast<int>(found[j]);
  });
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

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "core/kernels/simd/dispatch.h"

namespace heed::kernels {

template <class T>
void add_rows(double* totals, const T* x, Index rows, Index width) {
  HEED_KERNEL(add_rows, T)(totals, x, rows, width);
}

template <class T>
void drop_at_random(T* y, const T* x, Index count, double rate, std::uint64_t key) {
  HEED_KERNEL(drop_at_random, T)(y, x, count, rate, key);
}

template <class T>
void find_column_peaks(T* peaks, Index* positions, const T* x, Index rows, Index width, T sign) {
  HEED_KERNEL(find_column_peaks, T)(peaks, positions, x, rows, width, sign);
}

HEED_FOR_FLOATS(add_rows);
HEED_FOR_FLOATS(find_column_peaks);
HEED_FOR_FLOATS(drop_at_random);

}  // namespace heed::kernels
#endif
