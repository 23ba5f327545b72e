// Sees the tensors that a thread makes or writes, which is how `custom_op` knows what its callbacks
// do out of the tape's sight.
#pragma once

#include <heed/core/tensor.h>

#include <utility>

namespace heed::detail {

class TensorWatch {
 public:
  enum class Event { made, written };

  TensorWatch() = default;
  TensorWatch(const TensorWatch&) = delete;
  TensorWatch& operator=(const TensorWatch&) = delete;
  virtual ~TensorWatch() { innermost_ = outer_; }

  static void report(const Tensor& x, Event event) {
    for (TensorWatch* watch = innermost_; watch != nullptr; watch = watch->outer_)
      watch->see(x, event);
  }

 private:
  virtual void see(const Tensor& x, Event event) = 0;

  static inline thread_local TensorWatch* innermost_ = nullptr;
  TensorWatch* outer_ = std::exchange(innermost_, this);
};

}  // namespace heed::detail
