#include <heed/core/shape.h>

#include <ostream>

#include "core/internal/checks.h"

namespace heed {

std::string to_string(DType dtype) {
  switch (dtype) {
    case DType::f32: return "f32";
    case DType::f64: return "f64";
    case DType::i64: return "i64";
    case DType::boolean: return "boolean";
  }
  return fmt::format("DType({})", static_cast<int>(dtype));
}

void detail::throw_wrong_dtype(DType dtype, const char* needed) {
  throw Error("this operation needs {}, not {}", needed, dtype);
}

void Shape::push_back(Index size) {
  if (rank_ == max_rank) throw Error("shape: a tensor has at most {} axes", max_rank);
  sizes_[rank_++] = size;
}

Shape Shape::with(int axis, Index size) const {
  Shape result = *this;
  result[axis] = size;
  return result;
}

Shape Shape::with_inserted(int axis, Index size) const {
  Shape result = *this;
  result.push_back(size);
  const int place = result.position(axis);
  for (int later = rank_; later > place; --later) std::swap(result[later], result[later - 1]);
  return result;
}

Shape Shape::without(int axis) const {
  const int removed = position(axis);
  Shape result;
  for (int kept = 0; kept < rank_; ++kept) {
    if (kept != removed) result.push_back(sizes_[kept]);
  }
  return result;
}

void Shape::throw_bad_axis(int axis) const {
  throw Error("size: axis {} is outside the shape {}", axis, *this);
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const Index size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << to_string(shape);
}

void detail::check_sizes(const char* op, const Shape& shape) {
  constexpr Index most_elements = Index{1} << 48;
  Index count = 1;
  for (const Index size : shape) {
    if (size < 0) throw Error("{}: the shape {} has a negative size", op, shape);
    if (__builtin_mul_overflow(count, std::max<Index>(size, 1), &count) || count > most_elements) {
      throw Error("{}: the shape {} is too large", op, shape);
    }
  }
}

}  // namespace heed
