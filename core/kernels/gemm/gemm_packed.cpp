// The packed engine's blocking. Only the split of the depth affects rounding, and it depends on the
// depth alone; rows and columns are split to suit the caches and the threads.
#include <deque>
#include <vector>

#include "core/kernels/gemm/gemm.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/machine_limits.h"
#include "core/kernels/parallel.h"
#include "core/kernels/profiler.h"
#include "core/kernels/vector_math.h"

namespace heed::kernels {
namespace {

constexpr Index deepest_block = 384;
constexpr Index deepest_streamed_block = 128;
constexpr Index tallest_task = 384;
constexpr Index rows_per_strip = 24;
constexpr Index most_few_rows = 128;          // So few that the time goes to fetching the weights.
constexpr Index least_shared_work = 1 << 18;  // Multiply-adds that repay another thread.

// The size of equal parts, each a multiple of `unit`, that cover `size` in at most `parts`.
Index part_size(Index size, Index parts, Index unit) {
  return round_up(ceil_div(size, parts), unit);
}

template <class T>
struct PackedTask {
  const Product<T>* product;
  const Packed<T>* packed_b;  // Null where b is packed block by block.
  Index top, rows, left, columns;
};

// A weight's gradient sums over thousands of tokens: both operands stream past a small result.
template <class T>
bool is_streamed(const Product<T>& p) {
  return p.a.row_stride == 1 && p.a.column_stride != 1 && p.c.rows > 1;
}

Index block_depth(Index depth) {
  const Index deepest = depth > 4 * deepest_block ? deepest_streamed_block : deepest_block;
  return part_size(depth, ceil_div(depth, deepest), 1);
}

// Whether the kernel can follow an operand down its depth without a packed copy. A step of 4 KB
// or more crowds a few cache sets, and a narrow tile does too little work for each line it reads.
template <class T>
bool is_read_in_place(Index step, Index most_bytes) {
  return panel_width<T>() >= 64 && step > 0 && step * Index{sizeof(T)} <= most_bytes;
}

template <class T>
void run_streamed_task(Prefetcher* later, Matrix<T> c, Matrix<const T> a, Matrix<const T> b,
                       Matrix<const T> first_base, Index step, Index span) {
  // A long stream leaves the CPU fewer loads to spare than one block in the cache does.
  const bool packs_a = !is_read_in_place<T>(a.column_stride, a.columns <= step ? 4095 : 1023);
  const bool packs_b = b.column_stride != 1 || b.columns % 16 != 0 || b.row_stride % 16 != 0 ||
                       !is_read_in_place<T>(b.row_stride, 2048);
  const Scratch<T> a_tiles(packs_a ? round_up(c.rows, tile_rows) * step : 0);
  const Scratch<T> b_panels(packs_b ? span * step : 0);
  Prefetcher upcoming(later);
  for (Index k = 0; k < a.columns; k += step) {
    const Index depth = std::min(step, a.columns - k);
    const Index next_depth = std::min(step, a.columns - k - depth);
    upcoming.want(a.column_range(k + depth, next_depth), b.row_range(k + depth, next_depth));
    Matrix<const T> tiles = a.column_range(k, depth);
    if (packs_a) {
      pack_tiles(a_tiles.data(), tiles);
      tiles = {a_tiles.data(), c.rows, depth, 1, tile_rows};
    }
    for (Index left = 0; left < c.columns; left += span) {
      const Index columns = std::min(span, c.columns - left);
      const Matrix<const T> part = b.row_range(k, depth).column_range(left, columns);
      const Panels<T> panels =
          packs_b ? Panels<T>{b_panels.data(), depth * panel_width<T>()} : unpacked(part);
      if (packs_b) pack_panels(b_panels.data(), panels.stride, part);
      const Matrix<const T> base = k > 0 ? c : first_base;
      multiply_panels<T>({c.column_range(left, columns), tiles, tile_rows * (packs_a ? depth : 1),
                          panels, base.data != nullptr ? base.column_range(left, columns) : base,
                          &upcoming});
    }
  }
}

template <class T>
void run_packed_task(const PackedTask<T>& task, Prefetcher* later) {
  const Product<T>& p = *task.product;
  const Matrix<const T> a = p.a.row_range(task.top, task.rows);
  const Matrix<const T> b = p.b.column_range(task.left, task.columns);
  const Matrix<T> c = p.c.row_range(task.top, task.rows).column_range(task.left, task.columns);
  // A matrix by a vector would fill one lane of each tile, so vectors run along the matrix.
  if (p.c.columns == 1 && c.row_stride == 1 && !p.accumulate && p.bias == nullptr &&
      a.columns <= deepest_unpacked && p.packed_b == nullptr &&
      (a.row_stride == 1 || (a.column_stride == 1 && b.row_stride == 1))) {
    Profiler::count_product(c.rows, 1, a.columns);
    return multiply_unpacked<T>(c.transposed(), b.transposed(), a.transposed());
  }
  const Index width = panel_width<T>();
  const Index step = block_depth(a.columns);
  // Two blocks of b this size, with a strip of a and of c, stay in the L2 cache.
  const Index block_elements = level2_cache_bytes() / 4 / Index{sizeof(T)};
  const Index span = part_size(c.columns, ceil_div(c.columns * step, block_elements), width);
  Matrix<const T> first_base;
  if (p.accumulate) first_base = c;
  if (p.bias != nullptr) first_base = {p.bias + task.left, c.rows, c.columns, 0};
  if (is_streamed(p)) return run_streamed_task(later, c, a, b, first_base, step, span);

  const Scratch<T> b_panels(task.packed_b == nullptr ? span * step : 0);
  const bool streams_b = task.packed_b != nullptr && p.c.rows <= most_few_rows;
  const Index strip = streams_b ? c.rows : rows_per_strip;
  Prefetcher next_block(later), next_strip(&next_block);
  for (Index k = 0; k < a.columns; k += step) {
    const Index depth = std::min(step, a.columns - k);
    for (Index left = 0; left < c.columns; left += span) {
      const Index columns = std::min(span, c.columns - left);
      // After the last block comes the first again, for the task below this one.
      const Index next_left = left + span < c.columns ? left + span : 0;
      const Index next_k = next_left > 0 ? k : k + step < a.columns ? k + step : 0;
      const Index next_columns = std::min(span, c.columns - next_left);
      const Index next_depth = std::min(step, a.columns - next_k);
      Panels<T> panels{b_panels.data(), depth * width};
      next_block.clear();
      if (task.packed_b != nullptr) {
        panels = task.packed_b->panels(k, task.left + left);
        if (!streams_b && (next_k != k || next_left != left))
          next_block.add(
              task.packed_b->block(next_k, next_depth, task.left + next_left, next_columns));
      } else {
        pack_panels(b_panels.data(), panels.stride,
                    b.row_range(k, depth).column_range(left, columns));
      }
      const Matrix<const T> base = k > 0 ? c : first_base;
      for (Index top = 0; top < c.rows; top += strip) {
        const Index rows = std::min(strip, c.rows - top);
        const auto part = [&](auto x) {
          return x.row_range(top, rows).column_range(left, columns);
        };
        const Index more = std::min(strip, c.rows - top - rows);
        next_strip.want(a.row_range(top + rows, more).column_range(k, depth),
                        c.row_range(top + rows, more).column_range(left, columns));
        multiply_panels<T>({part(c), a.row_range(top, rows).column_range(k, depth),
                            a.row_stride * tile_rows, panels,
                            base.data != nullptr ? part(base) : base, &next_strip, streams_b});
      }
    }
  }
}

// Appends at least `wanted` tasks, if the result has room for them, cutting its longer side first.
template <class T>
void split_product(std::vector<PackedTask<T>>& tasks, const Product<T>& p,
                   const Packed<T>* packed_b, Index wanted) {
  const Index rows = p.c.rows;
  const Index columns = p.c.columns;
  const Index width = panel_width<T>();
  Index down = ceil_div(rows, tallest_task);
  if (down > wanted) down = round_up(down, wanted);  // So that the threads finish together.
  Index across = 1;
  while (down * across < wanted) {
    const bool can_cut_across = columns / across > width;
    if (can_cut_across && columns / across >= rows / down) {
      ++across;
    } else if (rows / down > tile_rows) {
      ++down;
    } else {
      break;
    }
  }
  const Index height = part_size(rows, down, tile_rows);
  const Index span = part_size(columns, across, width);
  for (Index top = 0; top < rows; top += height) {
    for (Index left = 0; left < columns; left += span) {
      tasks.push_back(
          {&p, packed_b, top, std::min(height, rows - top), left, std::min(span, columns - left)});
    }
  }
}

}  // namespace

template <class T>
Packed<T>::Packed(Matrix<const T> b)
    : depth_(b.rows), width_(panel_width<T>()), buffer_(depth_ * round_up(b.columns, width_)) {
  parallel_blocks(b.columns, width_ * items_per_grain(depth_ * width_), [&](Index left, Index end) {
    pack_panels(buffer_.data() + left * depth_, depth_ * width_, b.column_range(left, end - left));
  });
}

template <class T>
void gemm_packed(std::span<const Product<T>> products) {
  const auto work = [](const Product<T>& p) { return p.c.rows * p.c.columns * p.a.columns; };
  Index total = 0;
  for (const Product<T>& p : products) total += work(p);
  // A few unequal products are each divided among all threads, or some thread would wait.
  const Index workers = free_threads(), count = std::ssize(products);
  const bool divides_each = count < 4 * workers && work(products[0]) * count != total;

  std::deque<Packed<T>> shared;
  std::vector<PackedTask<T>> tasks;
  for (const Product<T>& p : products) {
    const Packed<T>* packed_b = p.packed_b;
    if (packed_b == nullptr && !is_streamed(p) && p.c.rows > tallest_task / 2 &&
        p.c.rows >= p.a.columns) {
      packed_b = &shared.emplace_back(p.b);
    }
    const Index share = ceil_div(divides_each ? work(p) : total, workers);
    split_product(tasks, p, packed_b, ceil_div(work(p), std::max(least_shared_work, share)));
  }
  parallel_blocks(std::ssize(tasks), total > least_shared_work ? 1 : std::ssize(tasks),
                  [&](Index begin, Index end) {
                    for (Index task = begin; task < end; ++task)
                      run_packed_task(tasks[task],
                                      workers == 1 ? tasks[task].product->later : nullptr);
                  });
}

template class Packed<float>;
template class Packed<double>;
HEED_FOR_FLOATS(gemm_packed);

}  // namespace heed::kernels
