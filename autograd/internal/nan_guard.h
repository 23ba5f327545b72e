// Products and fused ops multiply gradients by saved values in bulk, and 0 * NaN is NaN: a row that
// the loss ignores could spoil a weight's whole gradient. Their kernels test nothing. Instead, an
// op whose forward pass met a value that is not finite runs its backward function under a NanGuard.
#pragma once

#include <list>

#include "autograd/internal/recording.h"

namespace heed::detail {

class NanGuard {
 public:
  // If no gradient arrives at any element of `results` that is not finite, `backward` then sees
  // finite stand-ins for such saved values. They meet only zeros, so its gradients are exact.
  static BackwardFunction around(BackwardFunction backward, std::initializer_list<Tensor*> results);

  static bool is_active() { return active_ != nullptr; }
  // `x`, or under a guard its stand-in. `Saved::value` does this by itself.
  static const Tensor& applied_to(const Tensor& x) {
    return is_active() ? active_->stand_in(x) : x;
  }

  NanGuard(const NanGuard&) = delete;
  NanGuard& operator=(const NanGuard&) = delete;
  ~NanGuard() { active_ = nullptr; }

 private:
  NanGuard() { active_ = this; }
  const Tensor& stand_in(const Tensor& x);

  static inline thread_local NanGuard* active_ = nullptr;
  std::list<Tensor> stand_ins_;
};

// These are for contiguous floats, and also say no to values whose squares overflow.
bool looks_finite(const Tensor& x);
// For products [..., m, n]. An operand that is not finite spoils a whole row or column of one, so
// this reads only the first of each.
bool product_looks_finite(const Tensor& products);

}  // namespace heed::detail
