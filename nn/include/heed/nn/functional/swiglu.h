// The gate of a SwiGLU feed-forward network (Shazeer 2020). It also takes Sequences.
#pragma once

#include <heed/autograd/detail/on_sequences.h>

namespace heed {

/// silu(gate) * value, in one pass, for two tensors of one shape.
Tensor swiglu(const Tensor& gate, const Tensor& value);
/// Here the gate is the first half of the last axis and the value is the second.
Tensor swiglu(const Tensor& x);

HEED_DETAIL_ON_SEQUENCES(swiglu)

}  // namespace heed
