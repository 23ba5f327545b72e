#pragma once

#include <heed/optim/update_rule.h>

#include "optim/src/kernels/updates.h"

namespace heed::detail {

// A row-sparse gradient gives the dense result without ever being dense, unless `sparse_rows`
// limits the update to its rows. `averages` name the kernel's first and second in the state.
void apply_update(const kernels::UpdateRule& rule, const optim::Update& update,
                  const std::vector<std::string>& averages, bool sparse_rows);

double sum_of_squares(const Tensor& contiguous);

}  // namespace heed::detail
