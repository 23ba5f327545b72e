#include <heed/autograd/arithmetic.h>
#include <heed/autograd/matrices.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "core/internal/checks.h"

namespace heed {
using namespace detail;

namespace {

// For each row of the matrices of `x`, the column where a diagonal crosses it: [rows, 1].
Tensor diagonal_columns(const char* op, const Tensor& x, Index diagonal) {
  check_defined(op, x);
  if (x.rank() < 2) throw Error("{}: needs at least 2 axes, not the shape {}", op, x.shape());
  return unsqueeze(arange(x.size(-2)), 1) + std::clamp(diagonal, -x.size(-2), x.size(-1));
}

}  // namespace

Tensor tril(const Tensor& x, WholeNumber diagonal) {
  const Tensor last = diagonal_columns("tril", x, diagonal);
  return where(arange(x.size(-1)) <= last, x, 0);
}

Tensor triu(const Tensor& x, WholeNumber diagonal) {
  const Tensor first = diagonal_columns("triu", x, diagonal);
  return where(arange(x.size(-1)) >= first, x, 0);
}

Tensor diagonal(const Tensor& x, WholeNumber offset, Axis rows, Axis columns) {
  check_axes("diagonal", x, {Index{rows}, Index{columns}});
  const int down = checked_axis("diagonal", x, rows), across = checked_axis("diagonal", x, columns);
  Axes order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != down && axis != across) order.push_back(axis);
  }
  order.push_back(down);
  order.push_back(across);
  const Index height = x.size(down), width = x.size(across);
  const Index k = std::clamp<Index>(offset, -height, width);
  const Index first = k < 0 ? -k * width : k;
  const Index count = k < 0 ? std::min(height + k, width) : std::min(height, width - k);
  return slice(flatten(permute(x, order), -2), -1, first, first + count * (width + 1), width + 1);
}

Tensor diag(const Tensor& x, WholeNumber offset) {
  check_defined("diag", x);
  if (x.rank() == 2) return diagonal(x, offset);
  if (x.rank() != 1) throw Error("diag: needs a vector or a matrix, not the shape {}", x.shape());
  const Index above = std::max<Index>(offset, 0), below = above - offset;
  return pad(pad(where(eye(x.size(0), DType::boolean), x, 0), 0, below, above), 1, above, below);
}

Tensor outer(const Tensor& left, const Tensor& right) {
  check_same_dtype("outer", left, right);
  for (const Tensor* x : {&left, &right}) check_rank("outer", "each argument", *x, 1);
  return unsqueeze(left, 1) * right;
}

}  // namespace heed
