#include <heed/autograd/indexing.h>
#include <heed/autograd/repeating.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"

namespace heed {
using namespace detail;

namespace {

// Makes `axis` `count` times as long, by copying each block that the axes from `block` on span.
Tensor with_copies(const char* op, const Tensor& x, int axis, int block, Index count) {
  if (count < 0) throw Error("{}: the count {} is negative", op, count);
  const Index before = extent(x.shape(), 0, block), after = extent(x.shape(), block, x.rank());
  check_sizes(op, {std::max(x.numel(), x.size(axis)), count});
  const Tensor blocks = reshape(x, {before, 1, after});
  const Tensor copies = clone(expand(blocks, {before, count, after}));
  return reshape(copies, x.shape().with(axis, x.size(axis) * count));
}

}  // namespace

Tensor repeat(const Tensor& x, const Shape& counts) {
  check_defined("repeat", x);
  if (counts.rank() < x.rank())
    throw Error("repeat: the counts {} are fewer than the axes of {}", counts, x.shape());
  Tensor y = clone(x);
  while (y.rank() < counts.rank()) y = unsqueeze(y, 0);
  for (int axis = y.rank() - 1; axis >= 0; --axis) {
    if (counts[axis] != 1) y = with_copies("repeat", y, axis, axis, counts[axis]);
  }
  return y;
}

Tensor repeat_interleave(const Tensor& x, WholeNumber count, Axis along) {
  const int axis = checked_axis("repeat_interleave", x, along);
  return with_copies("repeat_interleave", x, axis, axis + 1, count);
}

Tensor repeat_interleave(const Tensor& x, const Tensor& counts, Axis axis) {
  const char* op = "repeat_interleave";
  const Index size = x.size(checked_axis(op, x, axis));
  check_dtype(op, "the counts", counts, DType::i64);
  if (counts.numel() == 1) return repeat_interleave(x, counts.item<Index>(), axis);
  check_shape(op, "the counts", counts, {size});
  const std::vector<Index> times = counts.to_vector<Index>();
  std::vector<Index> sources;
  for (Index i = 0; i < size; ++i) {
    if (times[i] < 0) throw Error("{}: the count {} is negative", op, times[i]);
    check_sizes(op, {times[i]});
    sources.insert(sources.end(), times[i], i);
  }
  return index_select(x, axis, tensor(sources));
}

Tensor repeat_interleave(const Tensor& x, WholeNumber count) {
  return repeat_interleave(flatten(x), count, 0);
}

Tensor repeat_interleave(const Tensor& x, const Tensor& counts) {
  return repeat_interleave(flatten(x), counts, 0);
}

Tensor roll(const Tensor& x, const Shape& shifts, const Axes& axes) {
  check_defined("roll", x);
  if (shifts.rank() != axes.rank())
    throw Error("roll: the shifts {} do not match the axes {}", shifts, axes);
  Tensor y = x;
  for (int i = 0; i < axes.rank(); ++i) {
    const int axis = checked_axis("roll", x, axes[i]);
    const Index cut = -(shifts[i] % std::max<Index>(1, x.size(axis)));
    y = cat({slice(y, axis, cut), slice(y, axis, 0, cut)}, axis);
  }
  return y;
}

Tensor roll(const Tensor& x, WholeNumber shift) {
  check_defined("roll", x);
  return reshape(roll(flatten(x), Index{shift}, 0), x.shape());
}

}  // namespace heed
