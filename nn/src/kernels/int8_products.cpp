#include "nn/src/kernels/int8_products.h"

#include <array>

#include "core/kernels/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/src/kernels/int8_products.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"
#include "nn/src/kernels/int8_rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// Each lane holds a sum, or four bytes. In Highway's type, whose lanes are 64 bits to the compiler,
// GCC copies every sum at every step.
inline constexpr Index word_lanes = std::max<Index>(4, lanes<float>);
using Words = std::int32_t __attribute__((vector_size(4 * word_lanes)));
inline constexpr bool may_have_dot = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

// Adds the dot product of each lane's bytes, of x and w + weight_offset. As assembly, the dot
// instructions need no target of their own.
template <bool dot>
HWY_INLINE Words add_dots(Words sums, Words x, Words w) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (dot) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(w));
    return sums;
  }
  const auto a = reinterpret_cast<__m512i>(x), b = reinterpret_cast<__m512i>(w);
  const __m512i turned = _mm512_mask_sub_epi8(a, _mm512_movepi8_mask(b), _mm512_setzero_si512(), a);
  const __m512i pairs = _mm512_maddubs_epi16(_mm512_abs_epi8(b), turned);
  return sums + reinterpret_cast<Words>(_mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
#elif HWY_TARGET == HWY_AVX2
  const auto a = reinterpret_cast<__m256i>(x), b = reinterpret_cast<__m256i>(w);
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_xor_si256(b, _mm256_set1_epi8(-128)), a);
  const __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
  return reinterpret_cast<Words>(
      _mm256_add_epi32(reinterpret_cast<__m256i>(sums), fours));  // May wrap.
#elif HWY_TARGET == HWY_NEON
  if constexpr (dot) {
    asm(
#ifndef __ARM_FEATURE_DOTPROD
        ".arch armv8.2-a+crypto+dotprod\n"
#endif
        "sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sums)
        : "w"(x), "w"(w));
    return sums;
  }
  const auto a = reinterpret_cast<int8x16_t>(x), b = reinterpret_cast<int8x16_t>(w);
  const int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
  return vpadalq_s16(sums, vpaddq_s16(low, vmull_high_s8(a, b)));
#else
  // Every CPU can multiply 16-bit lanes: those of the even bytes, and those of the odd.
  using Halves = std::int16_t __attribute__((vector_size(sizeof(Words))));
  const auto a = reinterpret_cast<Halves>(x), b = reinterpret_cast<Halves>(w);
  const auto pairs = reinterpret_cast<Words>((a << 8 >> 8) * (b << 8 >> 8) + (a >> 8) * (b >> 8));
  return sums + (pairs << 16 >> 16) + (pairs >> 16);
#endif
}

HWY_INLINE Words load_words(const std::int8_t* bytes) {
  Words loaded;
  std::memcpy(&loaded, bytes, sizeof loaded);
  return loaded;
}

// Without a dot instruction, the magnitudes of the weights need registers too.
inline constexpr int int8_tile_vectors = may_have_dot ? 4 : 2;
template <bool dot>
inline constexpr int int8_tile_rows = dot ? 6 : 4;

struct Int8Tile {
  const std::int8_t *x, *w;
  Index x_stride, group_bytes;
  // Weights seldom fit the cache, so each step asks for a line of those that come next, or for one
  // a vector, and moves so many bytes on.
  const std::int8_t* upcoming;
  Index ahead;
};

// Sets sums [rows, vectors].
template <bool dot, int rows, int vectors>
HWY_NOINLINE void multiply_int8_tile(std::int32_t* to, const Int8Tile& tile) {
  auto [x, w, stride, group_bytes, upcoming, ahead] = tile;
  const Index next_vector = word_lanes == int8_group ? group_bytes : sizeof(Words);
  Words sums[rows * vectors] = {};
  const std::int8_t* const end = w + group_bytes;
  do {
    __builtin_prefetch(upcoming, 0, 2);
    if (word_lanes == int8_group && ahead > line_bytes) {
#pragma GCC unroll 3
      for (int i = 1; i < vectors; ++i) __builtin_prefetch(upcoming + i * line_bytes, 0, 2);
    }
    upcoming += ahead;
    Words right[vectors];
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) right[j] = load_words(w + j * next_vector);
#pragma GCC unroll 6
    for (int i = 0; i < rows; ++i) {
      std::int32_t four = 0;
      std::memcpy(&four, x + i * stride, sizeof four);
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j)
        sums[i * vectors + j] = add_dots<dot>(sums[i * vectors + j], Words{} + four, right[j]);
    }
    x += int8_step;
    w += line_bytes;
  } while (w != end);
#pragma GCC unroll 24
  for (int i = 0; i < rows * vectors; ++i) reinterpret_cast<Words*>(to)[i] = sums[i];
}

template <bool dot, int vectors, int... index>
constexpr auto int8_tile_kernels(std::integer_sequence<int, index...>) {
  return std::array{&multiply_int8_tile<dot, index + 1, vectors>...};
}

// Adds the products of the rows' spills to a tile's sums. Its weights `w` are within one group.
template <int vectors>
HWY_INLINE void add_spills(std::span<const RoundedRow> rows, const Spill* spills, Words* sums,
                           const std::int8_t* w) {
  for (const RoundedRow& row : rows) {
    Words own[vectors];
    for (int j = 0; j < vectors; ++j) own[j] = sums[j];
    for (const Spill* spill = spills + row.first_spill; spill != spills + row.end_spill; ++spill) {
      for (int j = 0; j < vectors; ++j)
        own[j] = add_dots<false>(own[j], Words{} + spill->steps,
                                 load_words(w + spill->weights_at + j * sizeof(Words)));
    }
    for (int j = 0; j < vectors; ++j) *sums++ = own[j];
  }
}

// From a tile's sums to its results, which start at column `left`.
template <Index columns>
HWY_INLINE void scale_sums(std::span<const RoundedRow> rows, const std::int32_t* sums,
                           const Int8Weights weights, Index left) {
  const Tag<std::int32_t> words;
  const Tag<float> floats;
  static constexpr float no_bias[columns] = {};
  const float* const bias = weights.bias != nullptr ? weights.bias + left : no_bias;
  for (const RoundedRow& row : rows) {
    float* const y = row.y + left;
    const float* const base = row.adds ? y : bias;
    const Vec<std::int32_t> zero = splat(row.zero), excess = splat(row.excess);
    const Vec<float> row_scale = splat(row.scale);
#pragma GCC unroll 4
    for (Index j = 0; j < columns; j += lanes<float>) {
      const auto total =
          hn::Load(words, sums + j) - excess + zero * hn::LoadU(words, weights.sums + left + j);
      const Vec<float> scale = row_scale * hn::LoadU(floats, weights.scales + left + j);
      const Vec<float> rest = hn::LoadU(floats, base + j);
      hn::StoreU(hn::MulAdd(hn::ConvertTo(floats, total), scale, rest), floats, y + j);
    }
    sums += columns;
  }
}

// A panel of weights stays in the nearest cache while all the rows pass it.
template <bool dot, int vectors>
void multiply_int8_panel(const RoundedRows& rows, const Int8Weights& weights, Index group_bytes,
                         Index left) {
  constexpr Index height = int8_tile_rows<dot>, columns = vectors * word_lanes;
  constexpr Index groups = ceil_div(columns, int8_group);
  static constexpr auto kernels =
      int8_tile_kernels<dot, vectors>(std::make_integer_sequence<int, height>());
  const Index count = std::ssize(rows.all);
  const std::int8_t* const group = weights.steps + left / int8_group * group_bytes;
  const Index groups_a_tile = ceil_div(count, height) >= groups ? 1 : groups;
  alignas(line_bytes) std::int32_t sums[height * columns];
  for (Index top = 0; top < count; top += height) {
    const Index asked = top / height * groups_a_tile, size = std::min(height, count - top);
    const bool asks = asked < groups;
    for (Index i = top; i < top + size; ++i) __builtin_prefetch(rows.all[i].y + left);
    kernels[size - 1](
        sums, {rows.steps.data() + top * rows.stride, group + left % int8_group * int8_step,
               rows.stride, group_bytes, asks ? group + (groups + asked) * group_bytes : group,
               asks ? groups_a_tile * line_bytes : 0});
    const std::span<const RoundedRow> tile = std::span(rows.all).subspan(top, size);
    if constexpr (weight_offset > 0)
      add_spills<vectors>(tile, rows.spills.data(), reinterpret_cast<Words*>(sums), group);
    scale_sums<columns>(tile, sums, weights, left);
  }
}

template <bool dot>
void multiply_int8_with(Matrix<float> y, Matrix<const float> x, const Int8Weights& weights) {
  RoundedRows rows(x.rows, x.columns);
  for (Index i = 0; i < x.rows; ++i) rows.add<dot>(x.row(i), x.columns, y.row(i));
  const Index group_bytes = ceil_div(x.columns, int8_step) * line_bytes;
  constexpr Index panel = int8_tile_vectors * word_lanes;
  Index left = 0;
  for (; left + panel <= y.columns; left += panel)
    multiply_int8_panel<dot, int8_tile_vectors>(rows, weights, group_bytes, left);
  if constexpr (panel > int8_group) {
    for (; left < y.columns; left += int8_group)
      multiply_int8_panel<dot, 1>(rows, weights, group_bytes, left);
  }
}

void multiply_int8(Matrix<float> y, Matrix<const float> x, const Int8Weights& weights,
                   bool uses_dot) {
  if (uses_dot) return multiply_int8_with<may_have_dot>(y, x, weights);
  multiply_int8_with<false>(y, x, weights);
}

float quantize_weights(std::int8_t* steps, const float* values, Index count) {
  const RowRange range(values, count);
  const float scale = range.scale_for(std::max(range.high, -range.low) / 127);
  const Vec<float> factor = splat(scale > 0 ? 1 / scale : 0);
  for_each_vector<float>(count, [&](auto at) HWY_ATTR {
    std::array<std::int8_t, lanes<float>> rounded;
    store_bytes(rounded.data(), bits_of(at.load(values) * factor + splat(rounder)));
    std::memcpy(steps + at.first, rounded.data(), at.count);
  });
  return scale;
}

void sum_int8_weights(std::int32_t* sums, const std::int8_t* steps, Index groups, Index depth) {
  const Index group_bytes = ceil_div(depth, int8_step) * line_bytes;
  for (Index left = 0; left < groups * int8_group; left += word_lanes) {
    const std::int8_t* const w =
        steps + left / int8_group * group_bytes + left % int8_group * int8_step;
    Words sum = Words{} - static_cast<int>(weight_offset * group_bytes / int8_group);
    for (Index k = 0; k < group_bytes; k += line_bytes)
      sum = add_dots<false>(sum, Words{} + 0x01010101, load_words(w + k));
    std::memcpy(sums + left, &sum, sizeof sum);
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "core/kernels/simd/dispatch.h"

namespace heed::kernels {

float quantize_weights(std::int8_t* steps, const float* values, Index count) {
  return HEED_F32_KERNEL(quantize_weights)(steps, values, count);
}

void sum_int8_weights(std::int32_t* sums, const std::int8_t* steps, Index groups, Index depth) {
  HEED_F32_KERNEL(sum_int8_weights)(sums, steps, groups, depth);
}

void multiply_int8(Matrix<float> y, Matrix<const float> x, const Int8Weights& weights,
                   bool uses_dot) {
  HEED_F32_KERNEL(multiply_int8)(y, x, weights, uses_dot);
}

}  // namespace heed::kernels
#endif
