#include "core/kernels/gemm/indirect_gemm.h"

#include "core/kernels/gemm/panels.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/parallel.h"

namespace heed::kernels {
namespace {

// The kernel visits a cache line of each pixel at a time, which the hardware does not foresee.
template <class T>
[[gnu::always_inline]] inline void fetch_pixels(const T* first, std::span<const Index> offsets,
                                                Index channels) {
  for (const Index offset : offsets) {
    for (Index i = 0; i < channels; i += 64 / sizeof(T)) __builtin_prefetch(first + offset + i);
  }
}

}  // namespace

template <class T>
void indirect_gemm(const std::vector<GridProduct<T>>& products, Index groups, Index channels,
                   Index columns, bool depthwise) {
  constexpr Index most_rows = 396, most_steps = OffsetProduct<T>::most_steps;
  constexpr Index least_shared_work = 1 << 18;
  // A depthwise product waits for memory, so it reads whole pixels, and only a few at a time.
  const Index block_rows = depthwise ? 24 : most_rows, block_steps = depthwise ? 32 : most_steps;
  const Index most_columns = depthwise ? columns : 64;
  struct Task {
    const GridProduct<T>* product;
    Index top, rows, left;
  };
  std::vector<Task> tasks;
  Index work = 0;
  for (const GridProduct<T>& p : products) {
    const Index rows = p.c_rows.size();
    if (rows == 0) continue;
    const Index height = round_up(ceil_div(rows, ceil_div(rows, block_rows)), tile_rows);
    for (Index top = 0; top < rows; top += height) {
      for (Index left = 0; left < columns; left += most_columns)
        tasks.push_back({&p, top, std::min(height, rows - top), left});
    }
    work += rows * columns * (p.end_step - p.first_step);
  }

  const Index group_columns = columns / groups, group_channels = channels / groups;
  const auto run = [&](const Task& task) {
    const GridProduct<T>& p = *task.product;
    Index c_rows[most_rows], a_rows[most_rows], a_steps[most_steps], b_steps[most_steps];
    OffsetProduct<T> part{};
    part.depthwise = depthwise;
    part.c_rows = p.c_rows.list(c_rows, task.top, task.rows);
    part.a_rows = p.a_rows.list(a_rows, task.top, task.rows);
    const Index steps = p.end_step - p.first_step,
                right = std::min(columns, task.left + most_columns);
    const Index blocks = std::max<Index>(1, ceil_div(steps, block_steps));
    for (Index block = 0; block < blocks; ++block) {
      const Index first = steps * block / blocks, count = steps * (block + 1) / blocks - first;
      part.a_steps = p.a_steps.list(a_steps, p.first_step + first, count);
      part.b_steps = p.b_steps.list(b_steps, p.first_step + first, count);
      part.accumulate = block > 0;
      if (depthwise && count > 0) {
        fetch_pixels(p.c, part.c_rows, columns);
        fetch_pixels(p.a + part.a_steps.back(), part.a_rows, columns);
        fetch_pixels(p.a + part.a_rows.back(), part.a_steps, columns);
        fetch_pixels(p.b, part.b_steps, columns);
      }
      for (Index left = task.left; left < right; left += part.columns) {
        const Index group = left / group_columns;
        part.columns = (depthwise ? right : std::min(right, (group + 1) * group_columns)) - left;
        part.c = p.c + left;
        part.a = p.a + group * group_channels;
        part.b = p.b + left;
        part.bias = p.bias != nullptr ? p.bias + left : nullptr;
        multiply_at_offsets(part);
      }
    }
  };
  const Index count = std::ssize(tasks);
  parallel_blocks(count, work > least_shared_work ? 1 : count + 1, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) run(tasks[i]);
  });
}

HEED_FOR_FLOATS(indirect_gemm);

}  // namespace heed::kernels
