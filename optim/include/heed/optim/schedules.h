// A schedule gives the factor on the learning rate for each step, counted from 0.
//
//     adam.set_schedule(optim::warm_up(100, optim::cosine_decay(steps - 100)));
#pragma once

#include <heed/core/dtype.h>

#include <functional>

namespace heed::optim {

using Schedule = std::function<double(Index step)>;

/// Falls in a straight line from 1 to `last` over `steps`, and stays there.
Schedule linear_decay(Index steps, double last = 0);
/// Falls along half a cosine wave from 1 to `last` over `steps`, and stays there.
Schedule cosine_decay(Index steps, double last = 0);

/// Rises from 1 / steps to 1. Then `after` starts from its own step 0, or the factor stays at 1.
Schedule warm_up(Index steps, Schedule after = {});

}  // namespace heed::optim
