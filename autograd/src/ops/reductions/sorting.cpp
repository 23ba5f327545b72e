#include <heed/autograd/indexing.h>
#include <heed/autograd/sorting.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/parallel.h"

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
Tensor ranked_positions(const Tensor& x, int axis, Index k, bool descending) {
  const int last = x.rank() - 1;
  const Tensor rows = dense(transposed(x, axis, last));
  const Index count = rows.size(-1);
  const Tensor ranked = empty(rows.shape().with(-1, k), DType::i64);
  if (k == 0) return empty(x.shape().with(axis, 0), DType::i64);
  kernels::parallel_blocks(
      ranked.numel() / k, kernels::items_per_grain(8 * count), [&](Index begin, Index end) {
        std::vector<std::pair<Index, Index>> order(count);  // Positions break ties.
        for (Index row = begin; row < end; ++row) {
          kernels::with_element(rows.dtype(), [&]<class T>() {
            for (Index i = 0; i < count; ++i) {
              const Index key = sorting_key(elements<T>(rows)[row * count + i]);
              order[i] = {descending ? ~key : key, i};
            }
          });
          k > count / 4 ? std::sort(order.begin(), order.end())
                        : std::partial_sort(order.begin(), order.begin() + k, order.end());
          for (Index i = 0; i < k; ++i) elements<Index>(ranked)[row * k + i] = order[i].second;
        }
      });
  return dense(transposed(ranked, axis, last));
}

}  // namespace

Tensor argsort(const Tensor& x, Axis along, const SortOptions& options) {
  const int axis = checked_axis("argsort", x, along);
  return ranked_positions(x, axis, x.size(axis), options.descending);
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
  const Tensor indices = ranked_positions(x, axis, k, true);
  return {gather(x, axis, indices), indices};
}

}  // namespace heed
