// Clamping on one side, or between tensors. Shapes broadcast, NaN wins, and an element that equals
// its bound keeps its whole gradient. Each op also takes Sequences.
#pragma once

#include <heed/autograd/arithmetic.h>

namespace heed {

[[nodiscard]] Tensor clamp_min(const Tensor& x, const Operand& low);
[[nodiscard]] Tensor clamp_max(const Tensor& x, const Operand& high);
/// Where `low` is above `high`, the result is `high`.
[[nodiscard]] Tensor clamp(const Tensor& x, const Operand& low, const Operand& high);

HEED_DETAIL_ON_SEQUENCES(clamp_min)
HEED_DETAIL_ON_SEQUENCES(clamp_max)

}  // namespace heed
