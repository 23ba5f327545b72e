// The usual training loop, ready made.
//
//     const auto loss = [&](const auto& batch) { return mse_loss(model(batch.x), batch.y); };
//     const auto history = optim::fit(parameters, adam, train, validation, loss, {.epochs = 10});
//
// Under `mpirun`, the ranks share each batch (ranks.h). Callbacks then run on every rank.
#pragma once

#include <heed/nn/parameters.h>
#include <heed/optim/checkpoint.h>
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

using Metrics = std::map<std::string, double>;

/// What a loss callable may return in place of a bare tensor.
struct BatchResult {
  /// A mean over the batch.
  Tensor loss;
  /// The examples or tokens that it is a mean over, by which batches are weighted. For a bare
  /// tensor it is the examples in a heed loader's batch; or the rows or `size()` of any other
  /// batch, or of its first part if it is a pair or tuple; or else 1.
  double count = 1;
  /// Means over the same, such as {{"accuracy", 0.5}}.
  Metrics metrics = {};
  /// Only added up, for `EpochReport::train_tokens`.
  Index tokens = 0;
};

struct StepReport {
  Index epoch = 0;        ///< From 1.
  Index step = 0;         ///< From 1, across epochs.
  Index total_steps = 0;  ///< 0 if the batches have no `size()`.
  double loss = 0;
  double lr = 0;
};

struct EpochReport {
  Index epoch = 0;
  Metrics train;       ///< "loss" and the batches' metrics, as they were during the epoch.
  Metrics validation;  ///< Likewise after it; empty without validation.
  double train_seconds = 0;
  Index skipped_steps = 0;  ///< Those whose gradient was not finite.
  Index train_tokens = 0;
  Index step = 0;  ///< Its last, counted across epochs.
};

struct History {
  std::vector<EpochReport> epochs;
  /// The epoch that validated best, from 1; without validation, the last.
  Index best_epoch = 0;
  /// At most 200 evenly spaced steps, each with the mean loss since the one before. If the batches
  /// have no `size()`, every 100th step.
  std::vector<StepReport> curve;
};

struct FitOptions {
  Index epochs = 1;
  /// With the step's number, this keys dropout and any other random op.
  std::uint64_t seed = 0;
  /// The gradients' largest joint norm; 0 for no clipping.
  double clip_norm = 0;
  /// Batches per optimiser step. Their gradients are weighted as if they were one batch.
  Index accumulate = 1;
  /// Stands in for the optimiser's own during this call, and counts from this call's first step.
  Schedule schedule = {};
  /// Lowers the rate when validation, or without it the training loss, stops improving.
  std::optional<PlateauOptions> plateau = {};
  /// Validates, and ends with, a running average of the weights.
  std::optional<WeightAverageOptions> average = {};
  /// The validation metric that picks the best epoch: `maximize` if it is set, or else `minimize`.
  /// Between equals, the lower "loss" does.
  std::string minimize = "loss";
  std::string maximize = {};
  /// Stops after this many epochs without a new best; 0 never does.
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

/// The loss or the weights have left the finite numbers.
class Diverged : public Error {
 public:
  using Error::Error;
};

}  // namespace heed::optim

namespace heed::detail {

/// A range of batches and its loss, with their types erased.
struct BatchSource {
  /// Empty where this rank has no share of the batch.
  using Compute = std::function<optim::BatchResult()>;
  /// Visits one epoch's batches, from the given one on, for as long as the visitor returns true.
  /// Epochs count as the loader's own do.
  std::function<void(Index epoch, Index batch, const std::function<bool(const Compute&)>&)>
      for_each;
  Index size = 0;
  Index next_epoch = 0;
  /// Whether another process would find the same batch at the same place.
  bool repeatable = true;
  std::function<void(Index rank, Index count)> shard = {};
};

template <class Batch>
double examples_in(const Batch& batch) {
  if constexpr (std::is_same_v<Batch, Tensor>) {
    return batch.rank() > 0 ? static_cast<double>(batch.size(0)) : 1;
  } else if constexpr (requires { batch.size(); }) {
    return static_cast<double>(batch.size());
  } else if constexpr (requires { std::get<0>(batch); }) {
    return examples_in(std::get<0>(batch));
  } else {
    return 1;
  }
}

template <class Iterator, class Loss>
optim::BatchResult batch_result(Iterator& position, Loss& loss) {
  auto&& batch = *position;
  if constexpr (std::is_same_v<std::decay_t<decltype(loss(batch))>, optim::BatchResult>) {
    return loss(batch);
  } else if constexpr (requires { position.batch_size(); }) {
    return {loss(batch), static_cast<double>(position.batch_size())};
  } else {
    return {loss(batch), examples_in(batch)};
  }
}

template <class Batches, class Loss>
BatchSource batch_source(Batches& batches, Loss& loss) {
  constexpr bool seeks = requires { batches.seek(batches.next_epoch(), Index{}); };
  BatchSource source{[&]([[maybe_unused]] Index epoch, Index batch, const auto& visit) {
    if constexpr (seeks) batches.seek(epoch, std::exchange(batch, 0));
    for (auto position = std::begin(batches); position != std::end(batches); ++position) {
      if (batch-- > 0) continue;
      BatchSource::Compute compute = [&] { return batch_result(position, loss); };
      if constexpr (requires { position.batch_size(); }) {
        if (position.batch_size() == 0) compute = nullptr;
      }
      if (!visit(compute)) break;
    }
  }};
  if constexpr (seeks) {
    source.next_epoch = batches.next_epoch();
  } else {
    source.repeatable = std::forward_iterator<decltype(std::begin(batches))> && requires {
      std::begin(std::as_const(batches));
    };
  }
  if constexpr (requires { batches.shard(Index{}, Index{}); })
    source.shard = [&](Index rank, Index count) { batches.shard(rank, count); };
  if constexpr (requires { batches.size(); }) source.size = static_cast<Index>(batches.size());
  return source;
}

optim::History run_fit(nn::Parameters& parameters, optim::Optimizer& optimizer,
                       const BatchSource& train, const BatchSource& validation,
                       const optim::FitOptions& options);

template <class Loss, class Batches>
concept LossFor = requires(Loss& loss, Batches& batches) {
  loss(*std::begin(batches));
};

}  // namespace heed::detail

namespace heed::optim {

/// Trains on any range of batches. `loss(batch)` returns a Tensor or a BatchResult.
template <class Batches, detail::LossFor<Batches> Loss>
History fit(nn::Parameters& parameters, Optimizer& optimizer, Batches&& train, Loss&& loss,
            const FitOptions& options = {}) {
  return detail::run_fit(parameters, optimizer, detail::batch_source(train, loss), {}, options);
}

/// The same, with `loss` also run over `validation` after each epoch, with dropout off.
template <class Batches, class Validation, detail::LossFor<Validation> Loss>
History fit(nn::Parameters& parameters, Optimizer& optimizer, Batches&& train,
            Validation&& validation, Loss&& loss, const FitOptions& options = {}) {
  return detail::run_fit(parameters, optimizer, detail::batch_source(train, loss),
                         detail::batch_source(validation, loss), options);
}

}  // namespace heed::optim
