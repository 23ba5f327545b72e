#include "core/kernels/gemm/panels.h"

#include "core/kernels/profiler.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/panels.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// 6 x 4 sums and their operands fill 32 registers; with 16 there is room for 6 x 2.
inline constexpr int tile_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
inline constexpr Index steps_per_prefetch = 4;

template <class T>
inline constexpr Index width = Index{tile_vectors} * lanes<T>;

template <class T>
Index panel_width() {
  return width<T>;
}

template <class T>
void pack_panels(T* panels, Index panel_stride, Matrix<const T> b) {
  constexpr Index strip = 16;  // A cache line of a column-major b.
  for (Index top = 0; top < b.rows; top += strip) {
    const Index depth = std::min(strip, b.rows - top);
    for (Index left = 0; left < b.columns; left += width<T>) {
      T* to = panels + left / width<T> * panel_stride + top * width<T>;
      const Index columns = std::min(width<T>, b.columns - left);
      if (b.column_stride == 1) {
        for (Index k = 0; k < depth; ++k) {
          for_each_vector<T>(columns, [&](auto at) HWY_ATTR {
            hn::StoreU(at.load(&b(top + k, left)), Tag<T>(), to + k * width<T> + at.first);
          });
        }
        continue;
      }
      Index j = 0;
      for (; b.row_stride == 1 && depth == strip && j + lanes<T> <= columns; j += lanes<T>) {
        for (Index k = 0; k < strip; k += lanes<T>)
          transpose_square(to + k * width<T> + j, width<T>, &b(top + k, left + j), b.column_stride);
      }
      for (Index k = 0; k < depth && columns % lanes<T> != 0; ++k)
        hn::StoreU(splat<T>(0), Tag<T>(), to + k * width<T> + columns - columns % lanes<T>);
      for (; j < columns; ++j) {
        for (Index k = 0; k < depth; ++k) to[k * width<T> + j] = b(top + k, left + j);
      }
    }
  }
}

template <class T>
void pack_tiles(T* tiles, Matrix<const T> a) {
  constexpr Index strip = 8;  // Fills whole cache lines of each tile before moving on.
  for (Index start = 0; start < a.columns; start += strip) {
    const Index end = std::min(start + strip, a.columns);
    for (Index top = 0; top < a.rows; top += tile_rows) {
      T* to = tiles + top * a.columns;
      for (Index k = start; k < end; ++k) {
        if (top + tile_rows <= a.rows) {
          std::memcpy(to + k * tile_rows, &a(top, k), tile_rows * sizeof(T));
        } else {
          std::copy_n(&a(top, k), a.rows - top, to + k * tile_rows);
        }
      }
    }
  }
}

// The tile of c whose corner is (top, left).
template <class T, int rows, int vectors>
HWY_NOINLINE void multiply_tile(const PanelProduct<T>& p, Index top, Index left) {
  const T* a = p.a.data + top / tile_rows * p.a_tile_stride;
  const T* b = p.b.data + left / width<T> * p.b.stride;
  const Index a_row = p.a.row_stride;
  const Index a_step = p.a.column_stride;

  Vec<T> sums[rows][vectors];
#pragma GCC unroll 24
  for (int i = 0; i < rows * vectors; ++i) sums[i / vectors][i % vectors] = splat<T>(0);

  const auto step = [&]() HEED_INLINED {
    Vec<T> right[vectors];
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) right[j] = hn::Load(Tag<T>(), b + j * lanes<T>);
#pragma GCC unroll 6
    for (int i = 0; i < rows; ++i) {
      const Vec<T> factor = splat(a[i * a_row]);
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) sums[i][j] = hn::MulAdd(factor, right[j], sums[i][j]);
    }
    a += a_step;
    b += width<T>;
  };
  Index depth = p.a.columns;
  if (p.streams_b && top / tile_rows * 64 < width<T> * Index{sizeof(T)}) {
    const char* next = reinterpret_cast<const char*>(b + p.b.stride) + top / tile_rows * depth * 64;
    for (; depth > 0; --depth, next += 64) {
      __builtin_prefetch(next, 0, 2);
      step();
    }
  } else if (p.upcoming != nullptr) {
    for (const char* line : p.upcoming->take(depth / steps_per_prefetch)) {
      __builtin_prefetch(line, 0, 2);
#pragma GCC unroll 1
      for (Index k = 0; k < steps_per_prefetch; ++k) step();
      depth -= steps_per_prefetch;
    }
  }
  for (; depth > 0; --depth) step();

  // The test is outside the loops, because a shallow product spends much of its time here.
  T* to = &p.c(top, left);
  const T* base = p.base.data != nullptr ? &p.base(top, left) : nullptr;
  const Index to_stride = p.c.row_stride, base_stride = p.base.row_stride;
  const auto store = [&](auto last) HEED_INLINED {
    const auto for_each_sum = [&](const auto& visit) HEED_INLINED {
#pragma GCC unroll 6
      for (int i = 0; i < rows; ++i) {
#pragma GCC unroll 4
        for (int j = 0; j + 1 < vectors; ++j)
          visit(i, Place<T, false>{j * lanes<T>, lanes<T>}, sums[i][j]);
        visit(i, last, sums[i][vectors - 1]);
      }
    };
    if (base != nullptr) {
      for_each_sum([&](int i, auto at, Vec<T>& sum)
                       HEED_INLINED { sum = at.load(base + i * base_stride) + sum; });
    }
    for_each_sum([&](int i, auto at, Vec<T> sum)
                     HEED_INLINED { at.store(to + i * to_stride, sum); });
  };
  constexpr Index last = (vectors - 1) * lanes<T>;
  const Index in_last = p.c.columns - left - last;
  in_last < lanes<T> ? store(Place<T, true>{last, in_last})
                     : store(Place<T, false>{last, lanes<T>});
}

template <class T>
using TileKernel = void (*)(const PanelProduct<T>&, Index, Index);

// Indexed by (rows - 1) * tile_vectors + (vectors - 1).
template <class T, int... index>
constexpr std::array<TileKernel<T>, sizeof...(index)> tile_kernels(
    std::integer_sequence<int, index...>) {
  return {&multiply_tile<T, index / tile_vectors + 1, index % tile_vectors + 1>...};
}

template <class T>
void multiply_panels(const PanelProduct<T>& p) {
  Profiler::count_product(p.c.rows, p.c.columns, p.a.columns);
  static constexpr auto kernels =
      tile_kernels<T>(std::make_integer_sequence<int, tile_rows * tile_vectors>());
  const auto multiply = [&](Index top, Index left) {
    const Index rows = std::min(tile_rows, p.c.rows - top);
    const Index last_vector = (std::min(width<T>, p.c.columns - left) - 1) / lanes<T>;
    kernels[(rows - 1) * tile_vectors + last_vector](p, top, left);
  };
  const Index span = p.streams_b ? width<T> : p.c.columns;
  for (Index first = 0; first < p.c.columns; first += span) {
    for (Index top = 0; top < p.c.rows; top += tile_rows) {
      for (Index left = first; left < first + span; left += width<T>) multiply(top, left);
    }
  }
}

template <class T>
double burn_multiply_adds(Index rounds) {
  constexpr int chains = tile_rows * tile_vectors;
  volatile T opaque = 0.5;  // Keeps the compiler from folding the loop.
  const Vec<T> factor = splat<T>(opaque);
  Vec<T> sums[chains];
#pragma GCC unroll 24
  for (Vec<T>& sum : sums) sum = splat<T>(opaque);
  for (Index round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
    for (Vec<T>& sum : sums) sum = hn::MulAdd(factor, factor, sum);
  }
#pragma GCC unroll 24
  for (const Vec<T>& sum : sums) opaque = sum_lanes(sum);
  return 2.0 * chains * lanes<T> * static_cast<double>(rounds);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(Index, panel_width, (), ());
HEED_DISPATCHED(void, pack_panels, (T * panels, Index panel_stride, Matrix<const T> b),
                (panels, panel_stride, b));
HEED_DISPATCHED(void, pack_tiles, (T * tiles, Matrix<const T> a), (tiles, a));
HEED_DISPATCHED(void, multiply_panels, (const PanelProduct<T>& product), (product));
HEED_DISPATCHED(double, burn_multiply_adds, (Index rounds), (rounds));

}  // namespace heed::kernels
#endif
