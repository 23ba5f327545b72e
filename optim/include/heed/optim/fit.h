// The usual training loop, ready made.
//
//     const auto loss = [&](const auto& batch) { return mse_loss(model(batch.x), batch.y); };
//     const auto history = optim::fit(parameters, adam, train, validation, loss, {.epochs = 10});
//
// Batches are weighted by the count that their loss is a mean over: in an epoch's means, under
// `accumulate` and across ranks. Unless a BatchResult gives that count, it is the divisor of the
// loss function, `mean` or `sum(...) / n` that made the loss, so a per-token loss is weighted by
// its tokens. Scaling the loss, or adding a penalty on the weights, changes nothing. A loss made in
// any other way counts as a mean over the batch's examples.
//
// Where batches are joined into one step, `Reduction::sum` is an error, and so is a sum of means
// over different counts, such as tokens and sentences.
//
// A step whose gradient is not finite is skipped and counted. Ten in a row throw Diverged.
//
// Under `mpirun` or `srun`, the ranks share each batch (ranks.h). All callbacks except `on_save`
// run on every rank.
#pragma once

#include <heed/nn/parameters.h>
#include <heed/optim/checkpoint.h>
#include <heed/optim/detail/batch_source.h>
#include <heed/optim/errors.h>
#include <heed/optim/plateau.h>
#include <heed/optim/weight_average.h>

#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace heed::optim {

struct FitOptions {
  Index epochs = 1;
  /// With the step's number, this keys dropout and any other random op.
  std::uint64_t seed = 0;
  /// The gradients' largest joint norm; 0 for no clipping.
  double clip_norm = 0;
  /// Gradient accumulation: the batches in an optimiser step, weighted as if they were one batch.
  Index accumulate = 1;
  /// Stands in for each optimiser's own during this call, and counts from this call's first step.
  Schedule schedule = {};
  /// Lowers the rate when validation, or without it the training loss, stops improving. The lower
  /// rate outlasts the call. Name the type, as in `optim::PlateauOptions{.patience = 2}`.
  std::optional<PlateauOptions> plateau = {};
  /// Validates, and ends with, a running average of the weights. `on_epoch` sees that too.
  /// Name the type, as in `optim::WeightAverageOptions{.decay = 0.999}`.
  std::optional<WeightAverageOptions> average = {};
  /// The validation metric that picks the best epoch: `maximize` if it is set, or else `minimize`.
  /// Between equals, the lower "loss" does.
  std::string minimize = "loss";
  std::string maximize = {};
  /// Early stopping: stops after this many epochs without a new best; 0 never does.
  Index patience = 0;
  /// Ends with the best epoch's weights rather than the last one's.
  bool keep_best = true;
  /// A loss above this, like one that is not finite, throws Diverged.
  double max_loss = std::numeric_limits<double>::infinity();
  /// Validation that is not a mean over batches. Its metrics, or rank 0's, join the others.
  std::function<Metrics()> evaluate = {};
  std::function<void(const StepReport&)> on_step = {};
  std::function<void(const EpochReport&)> on_epoch = {};
  /// Asked after each step. If it says yes, that epoch is validated and is the last.
  std::function<bool()> should_stop = {};
  /// Asked after each step and validation batch. If it says yes, `fit` writes a checkpoint and
  /// throws Interrupted.
  std::function<bool()> should_interrupt = {};
  /// The batches must be a loader, or a range such as a vector that is the same on every pass.
  CheckpointOptions checkpoint = {};
  /// Stops after the first epoch in which the metric that picks the best is at least this good.
  std::optional<double> goal = {};
};

}  // namespace heed::optim

namespace heed::detail {

optim::History run_fit(nn::Parameters& parameters, const optim::OptimizerList& optimizers,
                       const BatchSource& train, const BatchSource& validation,
                       const optim::FitOptions& options);

template <class Loss, class Batches>
concept LossFor = requires(Loss& loss, Batches& batches) {
  loss(*std::begin(batches));
};

}  // namespace heed::detail

namespace heed::optim {

/// Trains on any range of batches. `loss(batch)` returns a Tensor or a BatchResult. `optimizers` is
/// one, or several as in `{muon, adamw}`; each trainable parameter must be in exactly one.
template <class Batches, detail::LossFor<Batches> Loss>
History fit(nn::Parameters& parameters, const OptimizerList& optimizers, Batches&& train,
            Loss&& loss, const FitOptions& options = {}) {
  return detail::run_fit(parameters, optimizers, detail::batch_source(train, loss), {}, options);
}

/// Trains, and also runs `loss` over `validation` after each epoch, with dropout off.
template <class Batches, class Validation, detail::LossFor<Validation> Loss>
History fit(nn::Parameters& parameters, const OptimizerList& optimizers, Batches&& train,
            Validation&& validation, Loss&& loss, const FitOptions& options = {}) {
  return detail::run_fit(parameters, optimizers, detail::batch_source(train, loss),
                         detail::batch_source(validation, loss), options);
}

}  // namespace heed::optim
