// The training recipe that every bundled model shares, whatever its task.
#pragma once

#include <heed/optim/fit.h>

#include "models/src/settings.h"

namespace heed::models {

std::vector<Setting> training_settings();

// Replaces "auto" in `epochs` and `batch_size` with what suits that many training examples.
void adapt_to_size(Settings& settings, Index examples, double epoch_scale);

optim::Optimizer make_optimizer(const Settings& settings, const nn::Parameters& parameters);

optim::FitOptions make_fit_options(const Settings& settings, Index batches_per_epoch,
                                   std::uint64_t seed);

}  // namespace heed::models
