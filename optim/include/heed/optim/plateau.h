// Lowers the learning rate on a plateau, as PyTorch's ReduceLROnPlateau does.
#pragma once

#include <heed/optim/optimizer_list.h>

#include <limits>

namespace heed::optim {

struct PlateauOptions {
  double factor = 0.1;
  /// How many results in a row may fail to improve before the rate falls.
  Index patience = 10;
  /// An improvement must be by this share of the best so far.
  double threshold = 1e-4;
};

/// Lowers an optimiser's rate when a loss stops falling. Negate a metric that should rise.
class Plateau {
 public:
  /// For one optimiser or several, which must outlive this.
  explicit Plateau(OptimizerList optimizers, const PlateauOptions& options = {});

  /// Takes one result, usually an epoch's. Returns whether it lowered the rate.
  bool step(double loss);

  /// A copy of what it has seen so far, to return to with `load_state`.
  NamedTensors snapshot() const;
  void load_state(const NamedTensors& state);

 private:
  OptimizerList optimizers_;
  PlateauOptions options_;
  double best_ = std::numeric_limits<double>::infinity();
  Index stale_ = 0;
};

}  // namespace heed::optim
