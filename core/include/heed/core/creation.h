// New tensors. Data passed in is copied.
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
/// The identity matrix.
Tensor eye(Index size, DType dtype = DType::f32);

namespace detail {

Tensor arange(double start, double stop, double step, DType dtype);
/// Uninitialised, after checking that `shape` holds `count` elements.
Tensor tensor_for(const Shape& shape, DType dtype, std::size_t count);
void check_row_length(std::size_t length, std::size_t expected);

template <class T>
using List = std::initializer_list<T>;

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
template <Element T>
Tensor tensor(const std::vector<T>& values, const Shape& shape) {
  Tensor result = detail::tensor_for(shape, dtype_of<T>, values.size());
  result.write<T>([&](std::span<T> out) { std::copy(values.begin(), values.end(), out.begin()); });
  return result;
}

template <Element T>
Tensor tensor(const std::vector<T>& values) {
  return tensor(values, {values.size()});
}

/// A scalar: `tensor(2.5f)`.
template <Element T>
Tensor tensor(T value) {
  return tensor(std::vector<T>{value}, {});
}

/// Literals of one to three axes: `tensor<float>({{1, 2}, {3, 4}})`.
template <Element T>
Tensor tensor(detail::List<T> values) {
  return tensor(std::vector<T>(values));
}

template <Element T>
Tensor tensor(detail::List<detail::List<T>> rows) {
  const std::size_t width = rows.size() == 0 ? 0 : rows.begin()->size();
  std::vector<T> values;
  for (const auto& row : rows) {
    detail::check_row_length(row.size(), width);
    values.insert(values.end(), row);
  }
  return tensor(values, {rows.size(), width});
}

template <Element T>
Tensor tensor(detail::List<detail::List<detail::List<T>>> planes) {
  const std::size_t height = planes.size() == 0 ? 0 : planes.begin()->size();
  const std::size_t width = height == 0 ? 0 : planes.begin()->begin()->size();
  std::vector<T> values;
  for (const auto& plane : planes) {
    detail::check_row_length(plane.size(), height);
    for (const auto& row : plane) {
      detail::check_row_length(row.size(), width);
      values.insert(values.end(), row);
    }
  }
  return tensor(values, {planes.size(), height, width});
}

/// Sequences of single numbers, such as token ids: `sequences<Index>({{7, 8}, {}, {3, 4, 5}})`.
template <Element T>
Sequences sequences(const std::vector<std::vector<T>>& rows) {
  std::vector<T> values;
  std::vector<Index> lengths;
  for (const std::vector<T>& row : rows) {
    values.insert(values.end(), row.begin(), row.end());
    lengths.push_back(std::ssize(row));
  }
  return {tensor(values), std::move(lengths)};
}

}  // namespace heed
