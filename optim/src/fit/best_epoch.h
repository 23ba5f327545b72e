// Which epoch of a `fit` is best, and when there have been enough.
#pragma once

#include "optim/src/fit/fit_state.h"

namespace heed::detail {

// The chosen metric, or without validation the training loss, such that lower is better.
double cost_of(const optim::EpochReport& epoch, const optim::FitOptions& options);
// Before `epoch` joins the history.
void update_best_epoch(FitState& state, const optim::EpochReport& epoch, double cost);
// After it has.
bool is_finished(const FitState& state, const optim::FitOptions& options);

}  // namespace heed::detail
