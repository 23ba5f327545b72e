// Shapes and axes.
#pragma once

#include <heed/core/dtype.h>

#include <array>
#include <iosfwd>
#include <string>
#include <vector>

namespace heed {

namespace detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept IntegerOrEnum = Integer<T> ||(std::is_enum_v<T>&& std::is_convertible_v<T, Index>);

}  // namespace detail

/// An integer argument that refuses a bool or a fraction, so that `topk(x, 3, true)` and
/// `softmax(x, 0.5)` do not compile.
class WholeNumber {
 public:
  template <detail::IntegerOrEnum T>
  constexpr WholeNumber(T value) : value_(static_cast<Index>(value)) {}
  constexpr operator Index() const { return value_; }

 private:
  Index value_;
};

namespace detail {
/// In a deleted overload, it keeps a `{}` that means "no bound" from compiling as 0.
enum class NoBound {};
}  // namespace detail

/// A negative axis counts from the end.
using Axis = WholeNumber;

/// Up to eight sizes, of any integer type: `{3, rows.size()}`. `{}` is a scalar's shape.
class Shape {
 public:
  static constexpr int max_rank = 8;

  Shape() = default;
  template <detail::Integer... Sizes>
  Shape(Sizes... sizes) {
    if constexpr (sizeof...(sizes) <= max_rank) {
      ((sizes_[rank_++] = static_cast<Index>(sizes)), ...);
    } else {
      (push_back(static_cast<Index>(sizes)), ...);  // Throws.
    }
  }
  template <detail::Integer Size>
  Shape(const std::vector<Size>& sizes) {
    for (const Size size : sizes) push_back(static_cast<Index>(size));
  }

  int rank() const { return rank_; }
  /// The product of the sizes.
  Index numel() const {
    Index count = 1;
    for (const Index size : *this) count *= size;
    return count;
  }

  /// A negative axis counts from the end.
  Index operator[](int axis) const { return sizes_[position(axis)]; }
  Index& operator[](int axis) { return sizes_[position(axis)]; }
  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return sizes_.data() + rank_; }

  void push_back(Index size);
  Shape with(int axis, Index size) const;           ///< A copy with one axis resized.
  Shape with_inserted(int axis, Index size) const;  ///< A copy with a new axis at `axis`.
  Shape without(int axis) const;                    ///< A copy with one axis removed.

  bool operator==(const Shape& other) const {
    if (rank_ != other.rank_) return false;
    for (int axis = 0; axis < rank_; ++axis) {
      if (sizes_[axis] != other.sizes_[axis]) return false;
    }
    return true;
  }

 private:
  int position(int axis) const {
    if (axis < -rank_ || axis >= rank_) throw_bad_axis(axis);
    return axis < 0 ? axis + rank_ : axis;
  }
  [[noreturn]] void throw_bad_axis(int axis) const;

  std::array<Index, max_rank> sizes_{};
  int rank_ = 0;
};

/// One axis or several: `sum(x, 1)`, `sum(x, {0, -1})`.
using Axes = Shape;

/// As in `[2, 3]`.
std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace heed

template <>
struct fmt::formatter<heed::Shape> : heed::detail::ToStringFormatter {};
