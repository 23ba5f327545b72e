#include "core/kernels/gemm/panels.h"

#include "core/kernels/parallel.h"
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
inline constexpr Index steps_ahead = 8;  // Of a, whose column-major form the CPU does not follow.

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

// What is known of the operands when the kernel is compiled. Every constant stride saves
// instructions, which a core that runs two threads is short of.
enum class Layout { any, rows, tiles };

template <class T>
Layout layout_of(const PanelProduct<T>& p) {
  if (p.b.step != 0) return Layout::any;
  if (p.a.column_stride == 1) return Layout::rows;
  return p.a.row_stride == 1 && p.a.column_stride == tile_rows ? Layout::tiles : Layout::any;
}

// sums = a b, for one tile.
template <Layout layout, class T, int rows, int vectors>
HWY_INLINE void sum_tile(Vec<T> (&sums)[rows][vectors], const PanelProduct<T>& p, const T* a,
                         const T* b, const char* next_panel) {
  const Index a_row = layout == Layout::tiles ? 1 : p.a.row_stride;
  const Index a_step = layout == Layout::any    ? p.a.column_stride
                       : layout == Layout::rows ? 1
                                                : tile_rows;
  const Index b_step = layout == Layout::any && p.b.step != 0 ? p.b.step : width<T>;
#pragma GCC unroll 24
  for (int i = 0; i < rows * vectors; ++i) sums[i / vectors][i % vectors] = splat<T>(0);

  const auto step = [&]() HEED_INLINED {
    Vec<T> right[vectors];
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j)
      right[j] =
          hn::LoadU(Tag<T>(), b + j / tile_vectors * p.b.stride + j % tile_vectors * lanes<T>);
    if constexpr (layout == Layout::any && vectors > 2 && tile_vectors > 2)
      __builtin_prefetch(a + steps_ahead * a_step);
#pragma GCC unroll 6
    for (int i = 0; i < rows; ++i) {
      const Vec<T> factor = splat(a[i * a_row]);
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) sums[i][j] = add_product(sums[i][j], factor, right[j]);
    }
    a += a_step;
    b += b_step;
  };
  const auto steps = [&]() HEED_INLINED {
    constexpr int unrolled = layout == Layout::any ? 1 : steps_per_prefetch;
#pragma GCC unroll 1
    for (int k = 0; k < steps_per_prefetch; k += unrolled) {
#pragma GCC unroll 4
      for (int i = 0; i < unrolled; ++i) step();
    }
  };
  Index depth = p.a.columns;
  for (; next_panel != nullptr && depth > 0; --depth, next_panel += Prefetcher::line_bytes) {
    __builtin_prefetch(next_panel, 0, 2);
    step();
  }
  while (depth >= steps_per_prefetch) {
    const Index rounds = depth / steps_per_prefetch;
    Prefetcher::Lines lines =
        p.upcoming != nullptr ? p.upcoming->take(rounds) : Prefetcher::Lines{};
    // With nothing to fetch, the same loop asks for what it reads anyway.
    if (lines.count == 0) lines = {reinterpret_cast<const char*>(b), rounds};
    depth -= lines.count * steps_per_prefetch;
    const char* const end = lines.first + lines.count * Prefetcher::line_bytes;
#pragma GCC unroll 1
    for (const char* line = lines.first; line != end; line += Prefetcher::line_bytes) {
      __builtin_prefetch(line, 0, 2);
      steps();
    }
  }
#pragma GCC unroll 1
  for (; depth > 0; --depth) step();
}

// The tiles of c from column `left` up to `right`, of which only a lone one may be partial.
template <class T, int rows, int vectors, Layout layout = Layout::any>
HWY_NOINLINE void multiply_tiles(const PanelProduct<T>& p, Index top, Index left, Index right) {
  const T* a = p.a.data + top / tile_rows * p.a_tile_stride + top % tile_rows * p.a.row_stride;
  const T* b = p.b.data + left / width<T> * p.b.stride;
  T* const c = p.c.row(top);
  const T* const base = p.base.data != nullptr ? p.base.row(top) : nullptr;
  constexpr Index panels = ceil_div(vectors, tile_vectors);
  // The first few tiles under a streamed panel each fetch a share of the next.
  const Index share = ceil_div(top, tile_rows) * Prefetcher::line_bytes;
  const bool fetches = p.streams_b && share < width<T> * Index{sizeof(T)};
  for (; left < right; left += panels * width<T>, b += panels * p.b.stride) {
    const T* soon = c + left;
#pragma GCC unroll 1
    for (int i = 0; i < rows; ++i, soon += p.c.row_stride) {
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) __builtin_prefetch(soon + j * lanes<T>);
    }
    Vec<T> sums[rows][vectors];
    const char* const next_panel =
        fetches ? reinterpret_cast<const char*>(b + panels * p.b.stride) + share * p.a.columns
                : nullptr;
    sum_tile<layout, T, rows, vectors>(sums, p, a, b, next_panel);

    // The tests are outside the loops, because a shallow product spends much of its time here.
    const auto store = [&](auto last) HEED_INLINED {
      const auto for_each_sum = [&](auto* row, Index stride, const auto& visit) HEED_INLINED {
#pragma GCC unroll 6
        for (int i = 0; i < rows; ++i, row += stride) {
#pragma GCC unroll 4
          for (int j = 0; j + 1 < vectors; ++j)
            visit(row, Place<T, false>{j * lanes<T>, lanes<T>}, sums[i][j]);
          visit(row, last, sums[i][vectors - 1]);
        }
      };
      if (base != nullptr) {
        for_each_sum(base + left, p.base.row_stride,
                     [](const T* row, auto at, Vec<T>& sum)
                         HEED_INLINED { sum = at.load(row) + sum; });
      }
      for_each_sum(c + left, p.c.row_stride,
                   [](T* row, auto at, Vec<T> sum) HEED_INLINED { at.store(row, sum); });
    };
    constexpr Index last = (vectors - 1) * lanes<T>;
    const Index in_last = right - left - last;
    in_last < lanes<T> ? store(Place<T, true>{last, in_last})
                       : store(Place<T, false>{last, lanes<T>});
  }
}

template <class T>
using TileKernel = void (*)(const PanelProduct<T>&, Index, Index, Index);

// Indexed by (rows - 1) * tile_vectors + (vectors - 1).
template <class T, int... index>
constexpr std::array<TileKernel<T>, sizeof...(index)> tile_kernels(
    std::integer_sequence<int, index...>) {
  return {&multiply_tiles<T, index / tile_vectors + 1, index % tile_vectors + 1>...};
}

template <class T>
HWY_INLINE TileKernel<T> kernel_for(Layout layout, Index rows, Index vectors) {
  static constexpr auto kernels =
      tile_kernels<T>(std::make_integer_sequence<int, tile_rows * tile_vectors>());
  if constexpr (lanes<T> >= 4 && std::is_same_v<T, float>) {  // The tiles that do most of the work.
    constexpr int all = tile_vectors;
    if (layout == Layout::tiles && rows == 6 && vectors == all)
      return multiply_tiles<T, 6, all, Layout::tiles>;
    if (layout == Layout::rows && rows == 6 && vectors == all)
      return multiply_tiles<T, 6, all, Layout::rows>;
    if (layout == Layout::rows && rows == 4 && vectors == all)
      return multiply_tiles<T, 4, all, Layout::rows>;
    if (layout == Layout::rows && rows == 6 && vectors == 2)
      return multiply_tiles<T, 6, 2, Layout::rows>;
  }
  return kernels[(rows - 1) * tile_vectors + vectors - 1];
}

template <class T>
void multiply_panels(const PanelProduct<T>& p) {
  Profiler::count_product(p.c.rows, p.c.columns, p.a.columns);
  const Layout layout = layout_of(p);
  // A tile of one or two rows would wait for its operands, so it shares with the tile before it.
  const bool has_even_rows = p.a_tile_stride == tile_rows * p.a.row_stride;
  const Index span = p.streams_b ? width<T> : p.c.columns;
  Index left = 0;
  // One or two rows of a narrow panel have too few sums to hide the latency of a multiply-add.
  if constexpr (tile_vectors == 2) {
    if (p.c.rows == 1 || p.c.rows == 2) {
      left = p.c.columns - p.c.columns % (2 * width<T>);
      (p.c.rows == 1 ? multiply_tiles<T, 1, 4> : multiply_tiles<T, 2, 4>)(p, 0, 0, left);
    }
  }
  for (; left < p.c.columns; left += span) {
    const Index right = std::min(left + span, p.c.columns), whole = right - right % width<T>;
    for (Index top = 0, rows = 0; top < p.c.rows; top += rows) {
      const Index rest = p.c.rows - top;
      rows = has_even_rows && (rest == 7 || rest == 8) ? 4 : std::min(tile_rows, rest);
      if (left < whole) kernel_for<T>(layout, rows, tile_vectors)(p, top, left, whole);
      if (whole < right)
        kernel_for<T>(layout, rows, ceil_div(right - whole, lanes<T>))(p, top, whole, right);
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
