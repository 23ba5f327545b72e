#include "core/kernels/gemm/indirect_gemm.h"

#include "core/kernels/gemm/panels.h"
#include "core/kernels/profiler.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/indirect_gemm.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// All rows of the columns from `left`, of which `last` is the last vector's place. A tile that
// runs past the last row repeats that row.
template <class T, int vectors, bool depthwise, class Last>
HWY_NOINLINE void multiply_strip(const OffsetProduct<T>& p, const T* panel, Index left, Last last) {
  const Index last_row = std::ssize(p.c_rows) - 1;
  for (Index top = 0; top <= last_row; top += tile_rows) {
    const T* a[tile_rows];
    Vec<T> sums[tile_rows][vectors];
#pragma GCC unroll 6
    for (int i = 0; i < tile_rows; ++i) {
      a[i] = p.a + p.a_rows[std::min(top + i, last_row)] + (depthwise ? left : 0);
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) sums[i][j] = splat<T>(0);
    }

    const T* b = panel;
    for (const Index step : p.a_steps) {
      Vec<T> right[vectors];
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j, b += lanes<T>) right[j] = hn::Load(Tag<T>(), b);
#pragma GCC unroll 6
      for (int i = 0; i < tile_rows; ++i) {
#pragma GCC unroll 4
        for (int j = 0; j < vectors; ++j) {
          const Vec<T> factor =
              depthwise ? hn::LoadU(Tag<T>(), a[i] + step + j * lanes<T>) : splat(a[i][step]);
          sums[i][j] = add_product(sums[i][j], factor, right[j]);
        }
      }
    }

#pragma GCC unroll 6
    for (int i = 0; i < tile_rows; ++i) {
      if (top + i > last_row) break;
      T* to = p.c + p.c_rows[top + i] + left;
      const T* base = p.accumulate ? to : p.bias != nullptr ? p.bias + left : nullptr;
      const auto store = [&](auto at, Vec<T> sum) HEED_INLINED {
        at.store(to, base != nullptr ? at.load(base) + sum : sum);
      };
#pragma GCC unroll 4
      for (int j = 0; j + 1 < vectors; ++j)
        store(Place<T, false>{j * lanes<T>, lanes<T>}, sums[i][j]);
      store(last, sums[i][vectors - 1]);
    }
  }
}

// Takes strips of `vectors` for as long as they are needed, and the rest in narrower ones.
template <class T, int vectors>
void multiply_strips(const OffsetProduct<T>& p, T* panel, Index left) {
  constexpr Index width = vectors * lanes<T>, last = width - lanes<T>;
  for (; p.columns - left > last; left += width) {
    const Index columns = std::min(width, p.columns - left);
    for (Index k = 0; k < std::ssize(p.b_steps); ++k) {
      for_each_vector<T>(columns, [&](auto at) HWY_ATTR {
        hn::Store(at.load(p.b + p.b_steps[k] + left), Tag<T>(), panel + k * width + at.first);
      });
    }
    const auto multiply = [&](auto place) HWY_ATTR {
      p.depthwise ? multiply_strip<T, vectors, true>(p, panel, left, place)
                  : multiply_strip<T, vectors, false>(p, panel, left, place);
    };
    columns < width ? multiply(Place<T, true>{last, columns - last})
                    : multiply(Place<T, false>{last, lanes<T>});
  }
  if constexpr (vectors > 1) multiply_strips<T, vectors / 2>(p, panel, left);
}

template <class T>
void multiply_at_offsets(const OffsetProduct<T>& p) {
  Profiler::count_product(std::ssize(p.c_rows), p.columns, std::ssize(p.a_steps));
  // As many as the packed kernel keeps in registers.
  constexpr int vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
  alignas(64) T panel[OffsetProduct<T>::most_steps * vectors * lanes<T>];
  multiply_strips<T, vectors>(p, panel, 0);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(void, multiply_at_offsets, (const OffsetProduct<T>& product), (product));

}  // namespace heed::kernels
#endif
