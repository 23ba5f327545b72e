#include "autograd/internal/mapping.h"

namespace heed::detail {

Shape broadcast_shape(const char* op, const Shape& a, const Shape& b) {
  if (a == b) return a;
  Shape shape = a.rank() >= b.rank() ? a : b;
  for (int axis = -1; axis >= -std::min(a.rank(), b.rank()); --axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) {
      throw Error("{}: the shapes {} and {} do not broadcast", op, a, b);
    }
    shape[axis] = a[axis] == 1 ? b[axis] : a[axis];
  }
  return shape;
}

Tensor map_function(kernels::Function function, const Tensor& x) {
  return map_runs(
      [=](auto* y, Index count, const auto* x) { kernels::apply(function, y, x, count); }, x);
}

}  // namespace heed::detail
