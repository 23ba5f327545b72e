// The argument checks that ops share. Each error starts with the op's name.
#pragma once

#include <heed/core/sequences.h>

#include <bitset>
#include <cmath>

namespace heed::detail {

inline void check_defined(const char* op, const Tensor& x) {
  if (!x.defined()) throw Error("{}: a tensor is undefined (default-constructed or moved)", op);
}

inline void check_floating(const char* op, const Tensor& x) {
  check_defined(op, x);
  if (!is_floating(x.dtype())) throw Error("{}: needs f32 or f64, not {}", op, x.dtype());
}

inline void check_numeric(const char* op, const Tensor& x) {
  check_defined(op, x);
  if (x.dtype() == DType::boolean) throw Error("{}: needs numbers, not booleans; cast first", op);
}

inline void check_dtype(const char* op, const char* role, const Tensor& x, DType dtype) {
  check_defined(op, x);
  if (x.dtype() != dtype) throw Error("{}: {} must be {}, not {}", op, role, dtype, x.dtype());
}

inline void check_same_dtype(const char* op, const Tensor& a, const Tensor& b) {
  check_defined(op, a);
  check_defined(op, b);
  if (a.dtype() != b.dtype())
    throw Error("{}: cannot mix {} and {}; cast one of them", op, a.dtype(), b.dtype());
}

inline void check_shape(const char* op, const char* role, const Tensor& x, const Shape& shape) {
  check_defined(op, x);
  if (x.shape() != shape) throw Error("{}: {} must be {}, not {}", op, role, shape, x.shape());
}

inline void check_rank(const char* op, const char* role, const Tensor& x, int rank) {
  check_defined(op, x);
  if (x.rank() != rank) {
    throw Error("{}: {} must have {} {}, not the shape {}", op, role, rank,
                rank == 1 ? "axis" : "axes", x.shape());
  }
}

inline void check_positive(const char* op, const char* role, Index value) {
  if (value < 1) throw Error("{}: {} must be at least 1, not {}", op, role, value);
}

inline void check_not_negative(const char* op, const char* role, double value) {
  if (!(value >= 0) || std::isinf(value))
    throw Error("{}: {} must be finite and not negative, not {}", op, role, value);
}

inline void check_above_zero(const char* op, const char* role, double value) {
  if (!(value > 0) || std::isinf(value))
    throw Error("{}: {} must be finite and above 0, not {}", op, role, value);
}

inline void check_fraction(const char* op, const char* role, double value) {
  if (!(value >= 0 && value <= 1))
    throw Error("{}: {} must be between 0 and 1, not {}", op, role, value);
}

// Returns `axis` counted from the front. `added` is 1 for the position of a new axis.
inline int checked_axis(const char* op, const Tensor& x, Index axis, int added = 0) {
  check_defined(op, x);
  const int rank = x.rank() + added;
  if (axis < -rank || axis >= rank)
    throw Error("{}: axis {} is outside the shape {}", op, axis, x.shape());
  if (rank > Shape::max_rank) throw Error("{}: {} has no room for another axis", op, x.shape());
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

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

// Returns `position` along `axis`, counted from the front.
inline Index checked_position(const char* op, const Tensor& x, int axis, Index position) {
  const Index size = x.size(checked_axis(op, x, axis));
  if (position < -size || position >= size)
    throw Error("{}: position {} is outside axis {} of {}", op, position, axis, x.shape());
  return position < 0 ? position + size : position;
}

// Checks that a number that is about to take `dtype` keeps its value there.
inline void check_representable(const char* op, double value, DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::f64: return;
    case DType::i64:
      if (value == std::trunc(value) && std::abs(value) < 0x1p63) return;
      break;
    case DType::boolean:
      if (value == 0 || value == 1) return;
  }
  throw Error("{}: {} is not a value of {}; cast the tensor first", op, value, dtype);
}

// Checks that sizes are not negative and that their bytes can be counted.
void check_sizes(const char* op, const Shape& shape);

}  // namespace heed::detail
