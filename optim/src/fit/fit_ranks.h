// What `fit` exchanges between ranks, beside gradients. With one rank, each returns what it is
// given.
#pragma once

#include "optim/src/fit/batch_weights.h"
#include "optim/src/fit/checkpoint_folder.h"

namespace heed::detail {

BatchTotals summed_over_ranks(const BatchTotals& own);
// The same for a step, whose ranks' gradients must also be fit to add up.
BatchTotals step_over_ranks(const BatchTotals& own);
bool on_any_rank(bool own);
optim::Metrics from_first_rank(const optim::Metrics& own);
// The others' own are not read.
StoredCheckpoint from_first_rank(const StoredCheckpoint& own);

}  // namespace heed::detail
