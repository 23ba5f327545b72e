// Everything that `fit` knows between two steps, beside the weights and the optimiser.
#pragma once

#include <heed/core/random.h>
#include <heed/optim/fit.h>

namespace heed::detail {

// Means over batches, each weighted by its count.
struct MetricMeans {
  optim::Metrics totals, counts;

  void add(const std::string& name, double value, double count) {
    totals[name] += value * count;
    counts[name] += count;
  }

  void add(const MetricMeans& other) {
    for (const auto& [name, total] : other.totals) totals[name] += total;
    for (const auto& [name, count] : other.counts) counts[name] += count;
  }

  optim::Metrics means() const {
    optim::Metrics result;
    for (const auto& [name, total] : totals) result[name] = total / counts.at(name);
    return result;
  }
};

struct FitState {
  // Where the optimiser and the loaders stood when the run began.
  Index first_step = 0;
  Index first_train_epoch = 0;
  Index first_validation_epoch = 0;

  Index step = 0;
  Index skipped_in_a_row = 0;
  bool stopped = false;
  bool finished = false;
  Generator::State random;

  // The epoch under way.
  Index batches_done = 0;
  optim::EpochReport epoch;
  MetricMeans epoch_means;
  MetricMeans curve_means;  // Since the curve's last point.

  optim::History history;
  double best_cost = 0;
};

// As text, from which every number comes back exactly.
Metadata to_metadata(FitState state);
FitState fit_state_from(const Metadata& metadata);

}  // namespace heed::detail
