// The plain, non-owning views that kernels work on, and the step from a dtype to a C++ type.
#pragma once

#include <heed/core/shape.h>

#include <cstddef>

namespace heed::kernels {

struct View {
  std::byte* data;
  const Shape& shape;
  const Shape& strides;  // In elements.
  Index count;
  DType dtype;
  bool contiguous;
};

template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = columns;
  Index column_stride = 1;

  T* row(Index i) const { return data + i * row_stride; }
  T& operator()(Index i, Index j) const { return data[i * row_stride + j * column_stride]; }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix row_range(Index first, Index count) const {
    return {row(first), count, columns, row_stride, column_stride};
  }
  Matrix column_range(Index first, Index count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
  operator Matrix<const T>() const requires(!std::is_const_v<T>) {
    return {data, rows, columns, row_stride, column_stride};
  }
};

// Each calls `body.template operator()<T>()`, as in `with_float(dtype, [&]<class T>() { ... })`.
template <class Body>
decltype(auto) with_float(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::f32: return body.template operator()<float>();
    case DType::f64: return body.template operator()<double>();
    case DType::i64:
    case DType::boolean: break;
  }
  detail::throw_wrong_dtype(dtype, "f32 or f64");
}

template <class Body>
decltype(auto) with_number(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::f32:
    case DType::f64: return with_float(dtype, body);
    case DType::i64: return body.template operator()<Index>();
    case DType::boolean: break;
  }
  detail::throw_wrong_dtype(dtype, "f32, f64 or i64");
}

template <class Body>
decltype(auto) with_element(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::f32:
    case DType::f64:
    case DType::i64: return with_number(dtype, body);
    case DType::boolean: return body.template operator()<bool>();
  }
  detail::throw_wrong_dtype(dtype);
}

}  // namespace heed::kernels
