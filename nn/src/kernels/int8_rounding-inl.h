// Rounding rows of floats to the bytes that the int8 product takes. Highway includes this once per
// instruction set, hence the unusual guard.
#if defined(HEED_INT8_ROUNDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_INT8_ROUNDING_INL_H
#undef HEED_INT8_ROUNDING_INL_H
#else
#define HEED_INT8_ROUNDING_INL_H
#endif

#include <array>
#include <limits>
#include <vector>

#include "core/kernels/memory.h"
#include "core/kernels/parallel.h"
#include "core/kernels/simd/lanes-inl.h"
#include "nn/src/kernels/int8_products.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

inline constexpr Index line_bytes = int8_group * int8_step;

// VNNI takes one side without sign, so its activations are stored this much higher.
template <bool dot>
inline constexpr int stored_offset = HWY_TARGET == HWY_AVX3&& dot ? 128 : 0;

// AVX2 also takes one side without sign, and sums two products in 16 bits. There the weights are
// raised by 128, so two neighbouring activations must sum to within ±128; what they have beyond
// that is multiplied apart. Giving x the sign of w, as AVX-512 does without VNNI, needs no such
// limit, but is a quarter slower on a Zen 3.
inline constexpr int weight_offset = HWY_TARGET == HWY_AVX2 ? 128 : 0;

// The lowest byte of each lane.
HWY_INLINE void store_bytes(std::int8_t* to, Vec<std::int32_t> values) {
  const hn::Rebind<std::uint8_t, Tag<std::int32_t>> bytes;
  hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(Tag<std::uint32_t>(), values)), bytes,
             reinterpret_cast<std::uint8_t*>(to));
}

// Adding this to a float of under 2^22 rounds it, and leaves the whole number in its lowest bits.
inline constexpr float rounder = 0x1.8p23F;

HWY_INLINE Vec<std::int32_t> bits_of(Vec<float> x) { return hn::BitCast(Tag<std::int32_t>(), x); }

// The extremes include 0. `total`, the sum of magnitudes, shows any value that is not finite.
struct RowRange {
  HWY_INLINE RowRange(const float* values, Index count) {
    Vec<float> least = splat(0.F), most = least, sum = least;
    for_each_vector<float>(count, [&](auto at) HWY_ATTR {
      const Vec<float> x = at.load(values);
      least = hn::Min(least, x);
      most = hn::Max(most, x);
      sum = sum + hn::Abs(x);
    });
    low = hn::GetLane(hn::MinOfLanes(Tag<float>(), least));
    high = hn::GetLane(hn::MaxOfLanes(Tag<float>(), most));
    total = sum_lanes(sum);
  }

  // A scale must have a reciprocal, so a row too small for one counts as zeros.
  float scale_for(float step) const {
    if (!std::isfinite(total)) return NAN;
    return step < std::numeric_limits<float>::min() ? 0 : step;
  }

  float low, high, total;
};

// One row of activations, which are scale * (stored step + zero), and its row of results.
struct RoundedRow {
  float scale;
  std::int32_t zero;
  float* y;
  bool adds;
  std::int32_t excess = 0;  // What `weight_offset` adds to each of its sums.
  Index first_spill = 0, end_spill = 0;
};

// What four consecutive activations have beyond their stored steps.
struct Spill {
  std::int32_t weights_at;  // Bytes into a group.
  std::int32_t steps;
};

struct RoundedRows {
  RoundedRows(Index rows, Index depth)
      : stride(round_up(depth, line_bytes) | line_bytes), steps(2 * rows * stride) {
    all.reserve(2 * rows);
  }

  // A normal distribution's range is about 8 times its mean magnitude. Over 64 times, most values
  // would get at most four levels.
  template <bool dot>
  void add(const float* x, Index depth, float* y) {
    const RowRange range(x, depth);
    // Rounding the zero point may cost half a level at either end.
    const float scale = range.scale_for((range.high - range.low) / 253);
    if (!(scale > 0)) {  // Then the scale alone gives the result.
      return append({scale, -stored_offset<dot>, y, false}, depth,
                    [](auto) HWY_ATTR { return splat(0.F); });
    }
    const float factor = 1 / scale;
    const int middle = std::lrint((range.high + range.low) / 2 * factor);
    // Most activations are near 0, and spill less if that is stored near 0 too.
    const int zero = weight_offset > 0 ? middle / 3 : middle - stored_offset<dot>;
    const auto levels = [x, factor](auto at) HWY_ATTR { return at.load(x) * splat(factor); };
    append({scale, zero, y, false}, depth, levels);
    if (!(range.high - range.low > range.total * (64.F / static_cast<float>(depth)))) return;
    append({scale / 254, -stored_offset<dot>, y, true}, depth, [levels](auto at) HWY_ATTR {
      return (levels(at) - ((levels(at) + splat(rounder)) - splat(rounder))) * splat(254.F);
    });
  }

  template <class Levels>
  HWY_INLINE void append(RoundedRow row, Index depth, const Levels levels) {
    std::int8_t* const to = steps.data() + std::ssize(all) * stride;
    std::memset(to + round_up(depth, int8_step) - int8_step, -row.zero, int8_step);
    row.first_spill = std::ssize(spills);
    const Vec<std::int32_t> zero = splat(row.zero);
    Vec<std::int32_t> total = splat(0);
    for_each_vector<float>(depth, [&](auto at) HWY_ATTR {
      const auto level = bits_of(levels(at) + splat(rounder)) - bits_of(splat(rounder));
      total = total + level;
      store_bytes(to + at.first, without_spills(level - zero, at.first, depth));
    });
    row.excess = static_cast<std::int32_t>(
        weight_offset * (sum_lanes(total) - row.zero * round_up(depth, int8_step)));
    row.end_spill = std::ssize(spills);
    all.push_back(row);
  }

  // What can be stored of the steps of the activations from `first`. The rest goes to `spills`.
  HWY_INLINE Vec<std::int32_t> without_spills(Vec<std::int32_t> wanted,
                                              [[maybe_unused]] Index first,
                                              [[maybe_unused]] Index depth) {
#if HWY_TARGET == HWY_AVX2
    const auto largest = hn::Max(hn::Abs(wanted), hn::Abs(wanted + hn::Shuffle2301(wanted)));
    if (HWY_LIKELY(hn::AllFalse(Tag<std::int32_t>(), largest > splat(127)))) return wanted;
    const auto fitting = [](Vec<std::int32_t> x) HEED_INLINED {
      const auto own = hn::Clamp(x, splat(-127), splat(127)), other = hn::Shuffle2301(own);
      return hn::OddEven(hn::Clamp(own, splat(-128) - other, splat(128) - other), own);
    };
    const Vec<std::int32_t> stored = fitting(wanted);
    for (auto rest = wanted - stored; !hn::AllTrue(Tag<std::int32_t>(), rest == splat(0));) {
      const Vec<std::int32_t> piece = fitting(rest);
      rest = rest - piece;
      std::array<std::int32_t, 2> fours;
      store_bytes(reinterpret_cast<std::int8_t*>(fours.data()), piece);
      for (Index i = 0, k = first; i < 2 && k < depth; ++i, k += int8_step) {
        if (fours[i] != 0) spills.push_back({static_cast<std::int32_t>(k * int8_group), fours[i]});
      }
    }
    return stored;
#else
    return wanted;
#endif
  }

  Index stride;  // An odd number of cache lines, which keeps the rows out of each other's sets.
  Scratch<std::int8_t> steps;
  std::vector<RoundedRow> all;
  std::vector<Spill> spills;
};

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
