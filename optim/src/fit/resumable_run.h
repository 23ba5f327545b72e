// All of a `fit` that a checkpoint holds, and its way to and from the checkpoint's folder.
#pragma once

#include "optim/src/fit/checkpoint_folder.h"
#include "optim/src/fit/frozen_base.h"

namespace heed::detail {

class ResumableRun {
 public:
  ResumableRun(nn::Parameters& parameters, const optim::OptimizerList& optimizers,
               const optim::FitOptions& options, const BatchSource& train);

  // Restores any checkpoint, which only rank 0 needs to see. The other ranks then copy that one.
  // Returns whether there was a checkpoint.
  bool resume();
  // Whether this rank writes checkpoints.
  bool has_folder() const { return folder_.has_value(); }
  void save();
  // From a snapshot of the parameters, without rewriting the frozen ones.
  void load_weights(const NamedTensors& weights);

  FitState state;
  NamedTensors best_weights;
  std::optional<optim::Plateau> plateau;
  std::optional<optim::WeightAverage> average;

 private:
  Checkpoint checkpoint();
  void restore(Checkpoint checkpoint, const std::string& failure);

  nn::Parameters& parameters_;
  const optim::OptimizerList& optimizers_;
  const optim::FitOptions& options_;
  const RunIdentity identity_;
  const FrozenBase base_;
  std::optional<CheckpointFolder> folder_;
};

}  // namespace heed::detail
