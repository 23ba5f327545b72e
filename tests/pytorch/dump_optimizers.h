#pragma once

#include <heed/core/tensor.h>

namespace heed::testing {

// Adds the path that each optimiser takes on a small problem.
void add_optimizers(NamedTensors& out);

}  // namespace heed::testing
