// The one thread pool. Work runs with denormals flushed to zero, wherever it runs.
#pragma once

#include <heed/core/dtype.h>

#include <algorithm>

#include "core/kernels/function_ref.h"

namespace heed::kernels {

// Calls task(0) ... task(count - 1) in any order, and rethrows the lowest failed task's exception.
// While the pool is busy, as with an enclosing call or another thread's, the tasks run inline.
void parallel_for(Index count, FunctionRef<void(Index)> task);
// The threads that such a call can count on: 1 inside a task.
int free_threads();

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

// Elements of simple work that repay handing them to another thread.
inline constexpr Index parallel_grain = 1 << 15;

// How many items of `cost` elements make one grain.
constexpr Index items_per_grain(Index cost) {
  return std::max<Index>(1, parallel_grain / std::max<Index>(1, cost));
}

// Calls body(begin, end) over [0, count) in blocks of `block`: a grid that ignores the threads.
template <class Body>
void parallel_blocks(Index count, Index block, const Body& body) {
  parallel_for(ceil_div(count, block),
               [&](Index task) { body(task * block, std::min(count, (task + 1) * block)); });
}

}  // namespace heed::kernels
