#include <heed/core/tensor.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/internal/tensor_watch.h"
#include "core/kernels/elementwise.h"

namespace heed {

Tensor Tensor::operator[](WholeNumber position) const {
  const Index row = detail::checked_position("operator[]", *this, 0, position);
  Tensor result = detail::selected(*this, 0, row);
  if (slot_.tracker) slot_.tracker->record_rows("operator[]", *this, result, {row}, result.numel());
  return result;
}

template <class T>
T Tensor::element(const Shape* position) const {
  Index offset = 0;
  if (position == nullptr) {
    detail::check_defined("item", *this);
    if (numel_ != 1) throw Error("item: needs one element, but the shape is {}", shape_);
  } else {
    detail::check_defined("at", *this);
    bool inside = position->rank() == rank();
    for (int axis = 0; inside && axis < rank(); ++axis) {
      const Index index = (*position)[axis];
      inside = index >= -size(axis) && index < size(axis);
      if (inside) offset += (index < 0 ? index + size(axis) : index) * strides_[axis];
    }
    if (!inside) throw Error("at: {} is not a position in the shape {}", *position, shape_);
  }
  if (slot_.tracker) slot_.tracker->on_elements_read(*this);
  T value{};
  detail::strided(*this, {}, {}, offset).copy_out(&value, dtype_of<T>);
  return value;
}

template double Tensor::element(const Shape*) const;
template Index Tensor::element(const Shape*) const;

void Tensor::copy_out(void* destination, DType dtype) const {
  detail::check_defined("to_vector", *this);
  if (slot_.tracker) slot_.tracker->on_elements_read(*this);
  kernels::copy({static_cast<std::byte*>(destination), shape_, detail::contiguous_strides(shape_),
                 numel_, dtype, true},
                detail::view(*this));
}

void* Tensor::bytes(const char* op, DType dtype) const {
  detail::check_defined(op, *this);
  if (dtype != dtype_) throw Error("{}: the tensor holds {}, not {}", op, dtype_, dtype);
  if (!contiguous_) throw Error("{}: this view of shape {} is not contiguous", op, shape_);
  if (slot_.tracker) slot_.tracker->on_elements_read(*this);
  if (std::string_view(op) == "data") storage_->note_outside_reader();  // Its span may be kept.
  return detail::TensorAccess::first(*this);
}

// The version rises at both ends, so that nothing derived from half-written values survives.
Tensor::WriteScope::WriteScope(const Tensor& target) : storage_(target.storage_) {
  detail::check_writable("write", target);
  if (target.slot_.value >= 0 && target.requires_grad()) {
    throw Error(
        "cannot write into a tensor {} on a live tape: its gradient would be wrong; "
        "build a new one with where, cat or stack",
        target.shape_);
  }
  storage_->raise_version();
  detail::TensorWatch::report(target, detail::TensorWatch::Event::written);
}

Tensor::WriteScope::~WriteScope() { storage_->raise_version(); }

void Tensor::assign(const Tensor& source) {
  detail::check_same_dtype("assign", *this, source);
  detail::check_shape("assign", "the source", source, shape_);
  detail::check_writable("assign", *this);
  for (int axis = 0; axis < rank(); ++axis) {
    if (strides_[axis] == 0 && shape_[axis] > 1 && numel_ > 0) {
      throw Error("assign: axis {} of this view of shape {} is expanded", axis, shape_);
    }
  }
  if (source.slot_.tracker && source.slot_.tracker->is_followed()) {
    throw Error("assign: the source's gradient would be lost; use cat or stack, or detach() it");
  }
  if (source.slot_.tracker) source.slot_.tracker->on_elements_read(source);
  // Borrowed memory can lie under any other tensor.
  const bool may_overlap =
      source.storage_ == storage_ || source.storage_->is_borrowed() || storage_->is_borrowed();
  const Tensor apart = may_overlap ? detail::copied(source) : source;
  const WriteScope scope(*this);
  kernels::copy(detail::view(*this), detail::view(apart));
}

Tensor Tensor::detach() const {
  Tensor constant;
  constant.storage_ = storage_;
  constant.first_ = first_;
  constant.shape_ = shape_;
  constant.strides_ = strides_;
  constant.numel_ = numel_;
  constant.dtype_ = dtype_;
  constant.contiguous_ = contiguous_;
  return constant;
}

Tensor Tensor::grad() const {
  if (!slot_.tracker)
    throw Error("grad: this tensor is a constant; use with_grad() to make a leaf");
  return slot_.tracker->grad();
}

}  // namespace heed
