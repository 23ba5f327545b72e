// New tensors. Data passed in is copied: `float` gives f32, `double` f64, and any integer type i64.
#pragma once

#include <heed/core/sequences.h>

#include <algorithm>
#include <initializer_list>
#include <vector>

namespace heed {

Tensor zeros(const Shape& shape, DType dtype = DType::f32);
Tensor ones(const Shape& shape, DType dtype = DType::f32);
Tensor full(const Shape& shape, double value, DType dtype = DType::f32);
Tensor zeros_like(const Tensor& other);
Tensor ones_like(const Tensor& other);
Tensor full_like(const Tensor& other, double value);
Sequences zeros_like(const Sequences& other);
Sequences ones_like(const Sequences& other);
Sequences full_like(const Sequences& other, double value);
/// `count` evenly spaced floats, from exactly `start` to exactly `stop`.
Tensor linspace(double start, double stop, WholeNumber count, DType dtype = DType::f32);
/// The identity matrix.
Tensor eye(Index size, DType dtype = DType::f32);

namespace detail {

Tensor arange(double start, double stop, double step, DType dtype);
/// Uninitialised, after checking that `shape` holds `count` elements.
Tensor tensor_for(const Shape& shape, DType dtype, std::size_t count);
void check_row_length(std::size_t length, std::size_t expected);

/// What a tensor can be made from. Integers of every type become i64.
template <class T>
concept Storable = Element<T> || std::integral<T>;

template <Storable T>
using Stored = std::conditional_t<Element<T>, T, Index>;

/// Appends the numbers in nested lists to `values`. The first list at each depth gives its size.
template <class T, class Nested>
void collect(const Nested& list, std::vector<T>& values, Shape& shape, int depth = 0) {
  if constexpr (Number<Nested>) {
    values.push_back(list);
  } else {
    if (depth == shape.rank()) shape.push_back(std::ssize(list));
    check_row_length(list.size(), shape[depth]);
    for (const typename Nested::value_type& entry : list) collect(entry, values, shape, depth + 1);
  }
}

}  // namespace detail

/// `start`, `start + step`, ... short of `stop`: i64 if all three are integers, else f32.
template <Number Start, Number Stop, Number Step = int>
Tensor arange(Start start, Stop stop, Step step = 1,
              DType dtype = std::integral<std::common_type_t<Start, Stop, Step>> ? DType::i64
                                                                                 : DType::f32) {
  return detail::arange(static_cast<double>(start), static_cast<double>(stop),
                        static_cast<double>(step), dtype);
}

template <Number Stop>
Tensor arange(Stop stop, DType dtype = std::integral<Stop> ? DType::i64 : DType::f32) {
  return arange(0, stop, 1, dtype);
}

/// `values` in row-major order: `tensor(std::vector<float>{1, 2, 3, 4}, {2, 2})`.
template <detail::Storable T>
Tensor tensor(const std::vector<T>& values, const Shape& shape) {
  using Stored = detail::Stored<T>;
  if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(Index)) {
    for (const T value : values) {
      if (static_cast<Index>(value) < 0) throw Error("tensor: {} is too large for i64", value);
    }
  }
  Tensor result = detail::tensor_for(shape, dtype_of<Stored>, values.size());
  result.write<Stored>(
      [&](std::span<Stored> out) { std::copy(values.begin(), values.end(), out.begin()); });
  return result;
}

template <detail::Storable T>
Tensor tensor(std::initializer_list<T> values, const Shape& shape) {
  return tensor(std::vector<T>(values), shape);
}

template <detail::Storable T>
Tensor tensor(const std::vector<T>& values) {
  return tensor(values, {values.size()});
}

/// A scalar: `tensor(2.5f)`.
template <detail::Storable T>
Tensor tensor(T value) {
  return tensor(std::vector<T>{value}, {});
}

namespace detail {

template <class T, class Nested>
Tensor nested_tensor(const Nested& lists) {
  std::vector<T> values;
  Shape shape;
  collect(lists, values, shape);
  return tensor(values, shape);
}

}  // namespace detail

// The lists have no shorter name, since Clang 14 deduces no type through an alias of theirs.

/// Literals of one to four axes: `tensor({1, 2, 3})`, `tensor<float>({{1, 2}, {3, 4}})`.
template <detail::Storable T>
Tensor tensor(std::initializer_list<T> values) {
  return tensor(std::vector<T>(values));
}

template <detail::Storable T>
Tensor tensor(std::initializer_list<std::initializer_list<T>> rows) {
  return detail::nested_tensor<T>(rows);
}

template <detail::Storable T>
Tensor tensor(std::initializer_list<std::initializer_list<std::initializer_list<T>>> planes) {
  return detail::nested_tensor<T>(planes);
}

template <detail::Storable T>
Tensor tensor(
    std::initializer_list<std::initializer_list<std::initializer_list<std::initializer_list<T>>>>
        blocks) {
  return detail::nested_tensor<T>(blocks);
}

/// A matrix from rows of one length.
template <detail::Storable T, class Allocator>
Tensor tensor(const std::vector<std::vector<T>, Allocator>& rows) {
  return detail::nested_tensor<T>(rows);
}

/// Sequences of single numbers, such as token ids: `sequences({{7, 8}, {}, {3, 4, 5}})`.
template <detail::Storable T>
Sequences sequences(const std::vector<std::vector<T>>& rows) {
  std::vector<T> values;
  std::vector<Index> lengths;
  for (const std::vector<T>& row : rows) {
    values.insert(values.end(), row.begin(), row.end());
    lengths.push_back(std::ssize(row));
  }
  return {tensor(values), std::move(lengths)};
}

template <detail::Storable T>
Sequences sequences(std::initializer_list<std::initializer_list<T>> rows) {
  return sequences(std::vector<std::vector<T>>(rows.begin(), rows.end()));
}

}  // namespace heed
