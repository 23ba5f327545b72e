#include <heed/autograd/indexing.h>
#include <heed/autograd/sorting.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/parallel.h"
#include "core/kernels/profiler.h"

namespace heed {
using namespace detail;

namespace {

// An integer that orders as the value does.
template <class T>
Index sorting_key(T value) {
  if constexpr (std::integral<T>) {
    return value;
  } else {
    if (std::isnan(value)) return std::numeric_limits<Index>::max();
    const auto size = std::bit_cast<Index>(std::abs(double{value}));
    return std::signbit(value) ? -size : size;
  }
}

// The positions of the first `k` in order along `axis`.
Tensor ranked_positions(const char* op, const Tensor& x, int axis, Index k, bool descending) {
  const kernels::Profiler::Scope timed(op);
  const int last = x.rank() - 1;
  const Tensor rows = dense(transposed(x, axis, last));
  const Index count = rows.size(-1);
  const Tensor ranked = empty(rows.shape().with(-1, k), DType::i64);
  if (k == 0) return empty(x.shape().with(axis, 0), DType::i64);
  const bool few = k <= 64;  // Then the best so far are kept in order, by insertion.
  kernels::parallel_blocks(
      ranked.numel() / k, kernels::items_per_grain(8 * count), [&](Index begin, Index end) {
        std::vector<std::pair<Index, Index>> order(few ? k : count);  // Positions break ties.
        for (Index row = begin; row < end; ++row) {
          kernels::with_element(rows.dtype(), [&]<class T>() {
            const T* values = elements<T>(rows) + row * count;
            for (Index i = 0; i < count; ++i) {
              const Index key = descending ? ~sorting_key(values[i]) : sorting_key(values[i]);
              if (few && i >= k && key >= order[k - 1].first) continue;
              Index place = few ? std::min(i, k - 1) : i;
              for (; few && place > 0 && order[place - 1].first > key; --place)
                order[place] = order[place - 1];
              order[place] = {key, i};
            }
          });
          if (!few) std::nth_element(order.begin(), order.begin() + k, order.end());
          if (!few) std::sort(order.begin(), order.begin() + k);
          for (Index i = 0; i < k; ++i) elements<Index>(ranked)[row * k + i] = order[i].second;
        }
      });
  return dense(transposed(ranked, axis, last));
}

}  // namespace

Tensor argsort(const Tensor& x, Axis along, const SortOptions& options) {
  const int axis = checked_axis("argsort", x, along);
  return ranked_positions("argsort", x, axis, x.size(axis), options.descending);
}

TopK sort(const Tensor& x, Axis axis, const SortOptions& options) {
  const Tensor indices = argsort(x, checked_axis("sort", x, axis), options);
  return {gather(x, axis, indices), indices};
}

TopK topk(const Tensor& x, WholeNumber count, Axis along) {
  const Index k = count;
  const int axis = checked_axis("topk", x, along);
  check_numeric("topk", x);
  if (k < 0 || k > x.size(axis))
    throw Error("topk: cannot take {} along axis {} of {}", k, axis, x.shape());
  const Tensor indices = ranked_positions("topk", x, axis, k, true);
  return {gather(x, axis, indices), indices};
}

}  // namespace heed
