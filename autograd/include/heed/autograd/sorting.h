// Ordering along an axis. NaN counts as the largest value, and equal values keep their order.
#pragma once

#include <heed/core/tensor.h>

namespace heed {

/// Values in order, and the i64 positions that they came from.
struct TopK {
  Tensor values;
  Tensor indices;
};

struct SortOptions {
  bool descending = false;
};

TopK sort(const Tensor& x, Axis axis = -1, const SortOptions& options = {});
/// The positions alone.
Tensor argsort(const Tensor& x, Axis axis = -1, const SortOptions& options = {});

/// The `k` largest, largest first.
TopK topk(const Tensor& x, WholeNumber k, Axis axis = -1);

}  // namespace heed
