#include "core/internal/tensor_access.h"

#include <utility>

#include "core/internal/checks.h"
#include "core/internal/tensor_watch.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/profiler.h"
#include "core/kernels/rows.h"

namespace heed::detail {

Shape contiguous_strides(const Shape& shape) {
  Shape strides = shape;
  Index stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Tensor TensorAccess::empty(const Shape& shape, DType dtype) {
  check_sizes("tensor", shape);
  kernels::Profiler::start();
  Tensor x;
  x.shape_ = shape;
  x.strides_ = shape;
  x.numel_ = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis)
    x.numel_ *= std::exchange(x.strides_[axis], x.numel_);
  x.dtype_ = dtype;
  x.storage_ = std::make_shared<Storage>(x.numel_ * element_size(dtype));
  x.first_ = x.storage_->data();
  TensorWatch::report(x, TensorWatch::Event::made);
  return x;
}

Tensor TensorAccess::over(std::shared_ptr<Storage> storage, DType dtype) {
  Tensor x;
  x.numel_ = 1;
  x.dtype_ = dtype;
  x.first_ = storage->data();
  x.storage_ = std::move(storage);
  return x;
}

Tensor TensorAccess::strided(const Tensor& base, const Shape& shape, const Shape& strides,
                             Index offset) {
  Tensor x;
  x.shape_ = shape;
  x.strides_ = strides;
  x.numel_ = shape.numel();
  x.dtype_ = base.dtype_;
  x.storage_ = base.storage_;
  x.first_ = base.first_ + (x.numel_ == 0 ? 0 : offset * element_size(x.dtype_));

  const Shape packed = contiguous_strides(shape);
  for (int axis = 0; axis < shape.rank() && x.numel_ > 0; ++axis) {
    if (shape[axis] > 1 && strides[axis] != packed[axis]) x.contiguous_ = false;
  }
  // An axis of size 1 may have any stride: give kernels the one that they expect.
  if (x.contiguous_) x.strides_ = packed;
  return x;
}

void check_writable(const char* op, const Tensor& x) {
  if (storage(x).is_read_only())
    throw Error("{}: this tensor {} lies in a read-only buffer; clone it first", op, x.shape());
}

Tensor narrowed(const Tensor& x, int axis, Index first, Index count) {
  return strided(x, x.shape().with(axis, count), strides(x), first * strides(x)[axis]);
}

Tensor selected(const Tensor& x, int axis, Index position) {
  return strided(x, x.shape().without(axis), strides(x).without(axis), position * strides(x)[axis]);
}

Tensor transposed(const Tensor& x, int axis, int other) {
  Shape shape = x.shape();
  Shape steps = strides(x);
  std::swap(shape[axis], shape[other]);
  std::swap(steps[axis], steps[other]);
  return strided(x, shape, steps);
}

Tensor expanded(const Tensor& x, const Shape& shape) {
  Shape steps = shape;
  for (int axis = -1; axis >= -shape.rank(); --axis) {
    steps[axis] = -axis <= x.rank() && x.size(axis) == shape[axis] ? strides(x)[axis] : 0;
  }
  return strided(x, shape, steps);
}

Tensor copied(const Tensor& x, DType dtype) {
  Tensor copy = empty(x.shape(), dtype);
  kernels::copy(view(copy), view(x));
  return copy;
}

Tensor dense(const Tensor& x) { return x.is_contiguous() ? x.detach() : copied(x); }

Tensor reshaped(const Tensor& x, const Shape& shape) {
  if (shape == x.shape()) return x.detach();
  return strided(x.is_contiguous() ? x : copied(x), shape, contiguous_strides(shape));
}

Tensor pick_rows(const char* op, const Tensor& source, std::vector<Index> rows, Index width,
                 const Shape& shape, double fill) {
  const bool is_matrix = source.rank() == 2 && source.size(1) == width;  // Then it is not copied.
  const Tensor from = is_matrix ? source : dense(source);
  Tensor result = empty(shape, source.dtype());
  kernels::with_element(source.dtype(), [&]<class T>() {
    kernels::gather_rows<T>(
        {elements<T>(result), std::ssize(rows), width},
        is_matrix ? matrix<T>(from) : kernels::Matrix<T>{elements<T>(from), 0, width}, rows,
        static_cast<T>(fill));
  });
  const auto& tracker = TensorAccess::slot(source).tracker;
  tracker ? tracker->record_rows(op, source, result, std::move(rows), width)
          : kernels::Profiler::charge(op);
  return result;
}

Tensor pick_rows(const char* op, const Tensor& source, std::vector<Index> rows, double fill) {
  const Shape shape = source.shape().with(0, std::ssize(rows));
  return pick_rows(op, source, std::move(rows), row_width(source), shape, fill);
}

void add_to_rows(const Tensor& to, const Tensor& values, std::span<const Index> rows, Index width) {
  kernels::with_float(to.dtype(), [&]<class T>() {
    kernels::scatter_add_rows<T>({elements<T>(to), 0, width},
                                 {elements<T>(dense(values)), std::ssize(rows), width}, rows);
  });
}

}  // namespace heed::detail
