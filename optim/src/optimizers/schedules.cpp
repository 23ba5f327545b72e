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

double half_cosine(double done) { return (1 + std::cos(std::numbers::pi * done)) / 2; }

}  // namespace

Schedule linear_decay(Index steps, double last) {
  return decay("linear_decay", steps, last, [](double done) { return 1 - done; });
}

Schedule cosine_decay(Index steps, double last) {
  return decay("cosine_decay", steps, last, half_cosine);
}

Schedule step_lr(Index steps, double gamma) {
  detail::check_positive("step_lr", "the number of steps", steps);
  detail::check_not_negative("step_lr", "gamma", gamma);
  return [=](Index step) {
    const Index drops = step / steps;
    return std::pow(gamma, drops);
  };
}

Schedule multi_step_lr(std::vector<Index> milestones, double gamma) {
  for (const Index step : milestones)
    detail::check_positive("multi_step_lr", "each milestone", step);
  detail::check_not_negative("multi_step_lr", "gamma", gamma);
  return [milestones = std::move(milestones), gamma](Index step) {
    return std::pow(gamma,
                    std::ranges::count_if(milestones, [step](Index at) { return at <= step; }));
  };
}

Schedule exponential_lr(Index steps, double gamma) {
  detail::check_positive("exponential_lr", "the number of steps", steps);
  detail::check_not_negative("exponential_lr", "gamma", gamma);
  return [=](Index step) {
    return std::pow(gamma, static_cast<double>(step) / static_cast<double>(steps));
  };
}

Schedule one_cycle_lr(Index steps, const OneCycleOptions& options) {
  detail::check_positive("one_cycle_lr", "the number of steps", steps);
  detail::check_fraction("one_cycle_lr", "`pct_start`", options.pct_start);
  detail::check_above_zero("one_cycle_lr", "`div_factor`", options.div_factor);
  detail::check_above_zero("one_cycle_lr", "`final_div_factor`", options.final_div_factor);
  const double first = 1 / options.div_factor, last = first / options.final_div_factor;
  const double peak = options.pct_start * static_cast<double>(steps) - 1;
  const auto end = static_cast<double>(steps - 1);
  return [=](Index step) {
    const auto now = static_cast<double>(step);
    if (now < peak) return 1 + (first - 1) * half_cosine(now / peak);
    if (now == peak) return 1.0;
    return now < end ? last + (1 - last) * half_cosine((now - peak) / (end - peak)) : last;
  };
}

Schedule warm_up(Index steps, Schedule after) {
  if (steps < 0) throw Error("warm_up: the number of steps must not be negative, not {}", steps);
  return [steps, after = std::move(after)](Index step) {
    if (step < steps) return static_cast<double>(step + 1) / static_cast<double>(steps);
    return after ? after(step - steps) : 1.0;
  };
}

}  // namespace heed::optim
