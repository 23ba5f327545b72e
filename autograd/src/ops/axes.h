#pragma once

#include <bitset>

#include "core/internal/checks.h"

namespace heed::detail {

// Checks that `axes` are different axes of `x`, and returns which.
inline std::bitset<Shape::max_rank> check_axes(const char* op, const Tensor& x, const Axes& axes) {
  check_defined(op, x);
  std::bitset<Shape::max_rank> named;
  for (const Index given : axes) {
    const int axis = checked_axis(op, x, given);
    if (named[axis]) throw Error("{}: the axes {} name axis {} twice", op, axes, axis);
    named[axis] = true;
  }
  return named;
}

}  // namespace heed::detail
