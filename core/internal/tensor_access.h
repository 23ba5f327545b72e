// The inside of a Tensor, for code that hands tensors to kernels. Nothing here checks its
// arguments.
#pragma once

#include <heed/core/tensor.h>

#include "core/internal/storage.h"
#include "core/kernels/view.h"

namespace heed::detail {

struct TensorAccess {
  static Tensor empty(const Shape& shape, DType dtype);
  // The first element of `storage`, to take views of.
  static Tensor over(std::shared_ptr<Storage> storage, DType dtype);
  static Tensor strided(const Tensor& base, const Shape& shape, const Shape& strides, Index offset);
  static std::byte* first(const Tensor& x) {
    if (x.storage_) x.storage_->materialize();
    return x.first_;
  }
  static Index byte_offset(const Tensor& x) { return x.first_ - x.storage_->data(); }
  static const Shape& strides(const Tensor& x) { return x.strides_; }
  static const std::shared_ptr<Storage>& storage(const Tensor& x) { return x.storage_; }
  static const Slot& slot(const Tensor& x) { return x.slot_; }
  static Slot& slot(Tensor& x) { return x.slot_; }
};

// Uninitialised and contiguous.
inline Tensor empty(const Shape& shape, DType dtype) { return TensorAccess::empty(shape, dtype); }
inline Tensor empty_like(const Tensor& x) { return empty(x.shape(), x.dtype()); }

inline const Shape& strides(const Tensor& x) { return TensorAccess::strides(x); }
inline Storage& storage(const Tensor& x) { return *TensorAccess::storage(x); }
// Of its first element, in its storage.
inline Index element_offset(const Tensor& x) {
  return TensorAccess::byte_offset(x) / element_size(x.dtype());
}
Shape contiguous_strides(const Shape& shape);

// Constant views of `x`. `offset` counts elements from its first; axes are not negative.
inline Tensor strided(const Tensor& x, const Shape& shape, const Shape& strides, Index offset = 0) {
  return TensorAccess::strided(x, shape, strides, offset);
}
Tensor narrowed(const Tensor& x, int axis, Index first, Index count);
Tensor selected(const Tensor& x, int axis, Index position);
Tensor transposed(const Tensor& x, int axis = 0, int other = 1);
Tensor expanded(const Tensor& x, const Shape& shape);

// These copy only where they must.
Tensor dense(const Tensor& x);
Tensor reshaped(const Tensor& x, const Shape& shape);
// A contiguous copy.
Tensor copied(const Tensor& x, DType dtype);
inline Tensor copied(const Tensor& x) { return copied(x, x.dtype()); }

// Reads `source` as rows of `width`, and lays the chosen ones out in `shape`; row -1 is `fill`.
// This alone carries the gradient, under the name `op`.
Tensor pick_rows(const char* op, const Tensor& source, std::vector<Index> rows, Index width,
                 const Shape& shape, double fill = 0);
// The same along the first axis.
Tensor pick_rows(const char* op, const Tensor& source, std::vector<Index> rows, double fill = 0);
// Their adjoint, in place: adds row i of `values` to row `rows[i]` of a contiguous tensor.
void add_to_rows(const Tensor& to, const Tensor& values, std::span<const Index> rows, Index width);

// Whether `x` is contiguous and nobody else can see its elements change.
inline bool is_exclusive(const Tensor& x) {
  return x.is_contiguous() && TensorAccess::storage(x).use_count() == 1 &&
         !storage(x).is_borrowed();
}

// An error if `x` lies in a caller's const buffer.
void check_writable(const char* op, const Tensor& x);

inline kernels::View view(const Tensor& x) {
  return {TensorAccess::first(x), x.shape(), strides(x), x.numel(), x.dtype(), x.is_contiguous()};
}

// The first element; null for an undefined tensor. Write only to a tensor that was just made, or
// after raising its version.
template <class T>
T* elements(const Tensor& x) {
  return reinterpret_cast<T*>(TensorAccess::first(x));
}

// `x` has two axes, or is undefined.
template <class T>
kernels::Matrix<T> matrix(const Tensor& x) {
  if (!x.defined()) return {};
  return {elements<T>(x), x.size(0), x.size(1), strides(x)[0], strides(x)[1]};
}

// The product of the sizes of axes [first, last).
inline Index extent(const Shape& shape, int first, int last) {
  Index count = 1;
  for (int axis = first; axis < last; ++axis) count *= shape[axis];
  return count;
}

// The elements in each x[i].
inline Index row_width(const Tensor& x) { return extent(x.shape(), 1, x.rank()); }

}  // namespace heed::detail
