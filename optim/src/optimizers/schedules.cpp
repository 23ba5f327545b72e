#include <heed/optim/schedules.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/internal/checks.h"

namespace heed::optim {
namespace {

// `remaining` takes the share of the steps done to the share of the way left to go.
Schedule decay(const char* op, Index steps, double last, double (*remaining)(double)) {
  detail::check_positive(op, "the number of steps", steps);
  detail::check_not_negative(op, "the last factor", last);
  return [=](Index step) {
    const double done = std::min(1.0, static_cast<double>(step) / static_cast<double>(steps));
    return last + (1 - last) * remaining(done);
  };
}

}  // namespace

Schedule linear_decay(Index steps, double last) {
  return decay("linear_decay", steps, last, [](double done) { return 1 - done; });
}

Schedule cosine_decay(Index steps, double last) {
  return decay("cosine_decay", steps, last,
               [](double done) { return (1 + std::cos(std::numbers::pi * done)) / 2; });
}

Schedule warm_up(Index steps, Schedule after) {
  if (steps < 0) throw Error("warm_up: the number of steps must not be negative, not {}", steps);
  return [steps, after = std::move(after)](Index step) {
    if (step < steps) return static_cast<double>(step + 1) / static_cast<double>(steps);
    return after ? after(step - steps) : 1.0;
  };
}

}  // namespace heed::optim
