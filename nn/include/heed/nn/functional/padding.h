// Padding with a tensor's own elements.
#pragma once

#include <heed/core/sequences.h>

namespace heed {

/// What two elements at each end make of [1, 2, 3].
enum class PadMode {
  reflect,    ///< [3, 2, 1, 2, 3, 2, 1]. Each amount must be less than the axis's size.
  replicate,  ///< [1, 1, 1, 2, 3, 3, 3]
  circular,   ///< [2, 3, 1, 2, 3, 1, 2]
};

/// Along one axis. For images: `pad(pad(x, 1, n, n, mode), 2, n, n, mode)`.
Tensor pad(const Tensor& x, Axis axis, WholeNumber before, WholeNumber after, PadMode mode);
/// Within each token.
Sequences pad(const Sequences& x, Axis axis, WholeNumber before, WholeNumber after, PadMode mode);

}  // namespace heed
