// Tensors that depend on parameters in a way that no tape can differentiate. They read as
// constants, and so do results computed from them alone, but a loss that depends on one is an
// error.
#pragma once

#include <heed/core/tensor.h>

namespace heed::detail {

enum class Severance : std::uint8_t {
  none,
  gradient,      // A result of `gradients`.
  ended_tape,    // Recorded on a tape that ended without differentiating it.
  copied_view,   // A parameter that `reshape` or `contiguous` had to copy outside a tape.
  other_thread,  // Computed from a parameter in training, by a thread with no tape beside one with.
};

// For a tensor that does not require a gradient, as an op on this thread sees it.
Severance severance_of(const Tensor& x);
void sever(Tensor& x, Severance cause);
[[noreturn]] void throw_severed(const char* op, Severance cause);

}  // namespace heed::detail
