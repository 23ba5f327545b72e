#include "optim/src/fit/best_epoch.h"

#include <cmath>

namespace heed::detail {

double cost_of(const optim::EpochReport& epoch, const optim::FitOptions& options) {
  const optim::Metrics& metrics = epoch.validation;
  if (metrics.empty()) return epoch.train.at("loss");
  const std::string& name = options.maximize.empty() ? options.minimize : options.maximize;
  if (!metrics.contains(name)) {
    std::string known;
    for (const auto& metric : metrics) known += (known.empty() ? "" : ", ") + metric.first;
    throw Error("fit: validation has no metric '{}', only: {}", name, known);
  }
  return options.maximize.empty() ? metrics.at(name) : -metrics.at(name);
}

void update_best_epoch(FitState& state, const optim::EpochReport& epoch, double cost) {
  const auto has_lower_loss = [&] {
    const optim::Metrics& best = state.history.epochs[state.history.best_epoch - 1].validation;
    return best.contains("loss") && epoch.validation.contains("loss") &&
           epoch.validation.at("loss") < best.at("loss");
  };
  const bool is_first = state.history.best_epoch == 0 || std::isnan(state.best_cost);
  if (is_first || epoch.validation.empty() || cost < state.best_cost ||
      (cost == state.best_cost && has_lower_loss())) {
    state.history.best_epoch = epoch.epoch;
    state.best_cost = cost;
  }
}

bool is_finished(const FitState& state, const optim::FitOptions& options) {
  const Index done = std::ssize(state.history.epochs);
  const double sign = options.maximize.empty() ? 1 : -1;
  return state.stopped || done >= options.epochs ||
         (options.goal && state.best_cost <= sign * *options.goal) ||
         (options.patience > 0 && done - state.history.best_epoch >= options.patience);
}

}  // namespace heed::detail
