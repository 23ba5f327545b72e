// A schedule gives the factor on the learning rate for each step, counted from 0.
//
//     adam.set_schedule(optim::warm_up(100, optim::cosine_decay(steps - 100)));
#pragma once

#include <heed/core/dtype.h>

#include <functional>
#include <vector>

namespace heed::optim {

using Schedule = std::function<double(Index step)>;

/// Falls in a straight line from 1 to `last` over `steps`, and stays there.
Schedule linear_decay(Index steps, double last = 0);
/// Falls along half a cosine wave from 1 to `last` over `steps`, and stays there.
Schedule cosine_decay(Index steps, double last = 0);

/// Multiplies by `gamma` after every `steps`. These are the optimiser's steps, not epochs.
Schedule step_lr(Index steps, double gamma = 0.1);
/// Multiplies by `gamma` at each of these steps.
Schedule multi_step_lr(std::vector<Index> milestones, double gamma = 0.1);
/// Falls smoothly, by `gamma` over every `steps`: gamma^(step / steps).
Schedule exponential_lr(Index steps, double gamma);

struct OneCycleOptions {
  double pct_start = 0.3;         ///< The share of the steps that rise.
  double div_factor = 25;         ///< The first factor is 1 over this.
  double final_div_factor = 1e4;  ///< The last factor is the first over this.
};

/// Rises to 1 and falls again over `steps`, along half cosine waves (Smith and Topin 2019), so the
/// optimiser's rate is the peak. The momentum stays as it is.
Schedule one_cycle_lr(Index steps, const OneCycleOptions& options = {});

/// Rises from 1 / steps to 1. Then `after` starts from its own step 0, or the factor stays at 1.
Schedule warm_up(Index steps, Schedule after = {});

}  // namespace heed::optim
