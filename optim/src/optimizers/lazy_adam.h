// Adam moves every row of a table at every step, even those without a gradient. Here such a row
// catches up only when something reads it, and to the same bits.
#pragma once

#include <heed/optim/update_rule.h>

#include "optim/src/kernels/updates.h"

namespace heed::detail {

// Takes the step, or returns false if it is better taken at once. Whoever reads the running
// averages `first` and `second` must materialise the weights beforehand.
bool stepped_lazily(const kernels::AdamRule& rule, const Tensor& weights, const Tensor& first,
                    const Tensor& second, const optim::SparseGradient& gradient);

}  // namespace heed::detail
