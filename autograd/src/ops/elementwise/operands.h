// The arguments of arithmetic, each a tensor or a number.
#pragma once

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/divisor_tracker.h>

#include "autograd/internal/mapping.h"
#include "core/internal/checks.h"

namespace heed::detail {

struct OperandAccess {
  // Null for a number.
  static const Tensor* tensor(const Operand& x) { return x.tensor_; }

  static Tensor scalar(const Operand& x, const char* op, DType dtype) {
    Tensor result = empty({}, dtype);
    if (dtype == DType::i64 && x.integer_) {
      *elements<Index>(result) = *x.integer_;
    } else {
      check_representable(op, x.real_, dtype);
      kernels::with_element(dtype,
                            [&]<class T>() { *elements<T>(result) = static_cast<T>(x.real_); });
    }
    if (auto* divisors = DivisorTracker::active())
      divisors->set_kind(result, DivisorTracker::Kind::number);
    return result;
  }
};

// Two operands as tensors of one dtype, and the shape that they broadcast to.
class Pair {
 public:
  Pair(const char* op, const Operand& left, const Operand& right)
      : a(as_tensor(op, left, right, scalars_[0])),
        b(as_tensor(op, right, left, scalars_[1])),
        shape(broadcast_shape(op, a.shape(), b.shape())) {
    check_same_dtype(op, a, b);
  }
  Pair(const Pair&) = delete;
  Pair& operator=(const Pair&) = delete;

 private:
  static const Tensor& as_tensor(const char* op, const Operand& x, const Operand& other,
                                 std::optional<Tensor>& scalar) {
    if (OperandAccess::tensor(x) != nullptr) return *OperandAccess::tensor(x);
    const Tensor* like = OperandAccess::tensor(other);
    return scalar.emplace(OperandAccess::scalar(x, op, like ? like->dtype() : DType::f32));
  }

  std::array<std::optional<Tensor>, 2> scalars_;

 public:
  const Tensor& a;
  const Tensor& b;
  const Shape shape;
};

}  // namespace heed::detail
