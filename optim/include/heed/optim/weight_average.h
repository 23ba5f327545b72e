// Weight averaging: an exponential moving average (EMA), the plain mean (SWA), or a target network.
#pragma once

#include <heed/core/tensor.h>

namespace heed::optim {

struct WeightAverageOptions {
  /// Each earlier sample counts this much of the next one. 1 gives the plain mean.
  double decay = 0.99;
  /// Takes a sample at every this many calls of `update`.
  Index every = 1;
  /// Takes none in this many first calls.
  Index after = 0;
};

/// A running average of weights, which often does better on new data than the last ones.
/// Only samples enter it, so the first weights leave no trace.
class WeightAverage {
 public:
  explicit WeightAverage(const NamedTensors& parameters, const WeightAverageOptions& options = {});

  /// Call after each optimiser step.
  void update();
  /// Exchanges the parameters with their averages: once to evaluate or save, and again to train on.
  /// Before the first sample, no weight changes.
  void swap();

  /// A copy of the averages and their counts, to return to with `load_state`. Not while swapped.
  NamedTensors snapshot() const;
  void load_state(const NamedTensors& state);

 private:
  NamedTensors parameters_, averages_;
  WeightAverageOptions options_;
  Index calls_ = 0;
  double total_weight_ = 0;
  bool swapped_ = false;
};

/// Moves a target network towards the one that trains: target += tau * (source - target). A `tau`
/// of 1 copies, and integers are always copied. The names must match, apart from the scope that
/// each side's have in common. Pass `state`, not `all`, so that running statistics follow too.
///
///     optim::polyak_update(parameters.state("critic"), parameters.state("target"), 0.005);
void polyak_update(const NamedTensors& sources, const NamedTensors& targets, double tau);

}  // namespace heed::optim
