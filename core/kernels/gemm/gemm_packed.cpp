// The packed engine's blocking. Only the split of the depth affects rounding, and it depends on the
// depth alone; rows and columns are split to suit the caches and the threads.
#include <heed/core/runtime.h>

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
constexpr Index tallest_streamed_task = 384;
constexpr Index tallest_task = 192;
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

template <class T>
void run_packed_task(const PackedTask<T>& task) {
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
  // A block of b this size, with a strip of a and of c, stays in the L2 cache.
  const Index block_elements = level2_cache_bytes() * 3 / 8 / Index{sizeof(T)};
  const Index span = part_size(c.columns, ceil_div(c.columns * step, block_elements), width);
  const bool streamed = is_streamed(p);
  const Scratch<T> a_tiles(streamed ? round_up(c.rows, tile_rows) * step : 0);
  const Scratch<T> b_panels(task.packed_b == nullptr ? span * step : 0);
  Prefetcher upcoming;

  for (Index k = 0; k < a.columns; k += step) {
    const Index depth = std::min(step, a.columns - k);
    if (streamed) {
      pack_tiles(a_tiles.data(), a.column_range(k, depth));
      const Index next_depth = std::min(step, a.columns - k - depth);
      upcoming.clear();
      upcoming.add(a.column_range(k + depth, next_depth));
      upcoming.add(b.row_range(k + depth, next_depth));
    }
    for (Index left = 0; left < c.columns; left += span) {
      const Index columns = std::min(span, c.columns - left);
      Panels<T> panels{b_panels.data(), depth * width};
      if (task.packed_b != nullptr) {
        panels = task.packed_b->panels(k, task.left + left);
      } else {
        pack_panels(b_panels.data(), panels.stride,
                    b.row_range(k, depth).column_range(left, columns));
      }
      const Matrix<T> block = c.column_range(left, columns);
      Matrix<const T> base;
      if (k > 0 || p.accumulate) {
        base = block;
      } else if (p.bias != nullptr) {
        base = {p.bias + task.left + left, c.rows, columns, 0};
      }

      if (streamed) {
        multiply_panels<T>({block,
                            {a_tiles.data(), c.rows, depth, 1, tile_rows},
                            depth * tile_rows,
                            panels,
                            base,
                            &upcoming});
        continue;
      }

      if (task.packed_b != nullptr && p.c.rows <= most_few_rows) {
        multiply_panels<T>({block, a.column_range(k, depth), a.row_stride * tile_rows, panels, base,
                            nullptr, true});
        continue;
      }
      for (Index top = 0; top < c.rows; top += rows_per_strip) {
        const Index rows = std::min(rows_per_strip, c.rows - top);
        const Index next_rows = std::min(rows_per_strip, c.rows - top - rows);
        upcoming.clear();
        upcoming.add(a.row_range(top + rows, next_rows).column_range(k, depth));
        upcoming.add(block.row_range(top + rows, next_rows));
        multiply_panels<T>({block.row_range(top, rows),
                            a.row_range(top, rows).column_range(k, depth), a.row_stride * tile_rows,
                            panels, base.data != nullptr ? base.row_range(top, rows) : base,
                            &upcoming});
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
  Index down = ceil_div(rows, is_streamed(p) ? tallest_streamed_task : tallest_task);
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
  const Index share = std::max(least_shared_work, ceil_div(total, threads()));

  std::deque<Packed<T>> shared;
  std::vector<PackedTask<T>> tasks;
  for (const Product<T>& p : products) {
    const Packed<T>* packed_b = p.packed_b;
    if (packed_b == nullptr && p.c.rows > tallest_task && p.c.rows >= p.a.columns) {
      packed_b = &shared.emplace_back(p.b);
    }
    split_product(tasks, p, packed_b, ceil_div(work(p), share));
  }
  parallel_blocks(std::ssize(tasks), total > least_shared_work ? 1 : std::ssize(tasks),
                  [&](Index begin, Index end) {
                    for (Index task = begin; task < end; ++task) run_packed_task(tasks[task]);
                  });
}

template class Packed<float>;
template class Packed<double>;
HEED_FOR_FLOATS(gemm_packed);

}  // namespace heed::kernels
