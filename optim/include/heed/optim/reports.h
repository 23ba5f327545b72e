// What `fit` is told of a batch, and what it reports of its steps and epochs. Later releases may
// add fields to the reports, so read them by name.
#pragma once

#include <heed/core/tensor.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace heed::optim {

using Metrics = std::map<std::string, double>;

/// What a loss callable may return in place of a bare tensor.
struct BatchResult {
  /// A mean over the batch.
  Tensor loss;
  /// The examples or tokens that it is a mean over, by which batches are weighted. By default, as
  /// for a bare tensor, it is what a loss function, `mean` or `sum(...) / n` divided by. For a loss
  /// made in another way, it is the examples in a heed loader's batch; or the rows or `size()` of
  /// any other batch, or of its first part if it is a pair or tuple; or else 1.
  std::optional<double> count = {};
  /// Means over the same, such as {{"accuracy", 0.5}}.
  Metrics metrics = {};
  /// Only added up, for `EpochReport::train_tokens`.
  Index tokens = 0;
};

/// One optimiser step, for `on_step`.
struct StepReport {
  Index epoch = 0;        ///< From 1.
  Index step = 0;         ///< From 1, across epochs.
  Index total_steps = 0;  ///< 0 if the batches have no `size()`.
  double loss = 0;
  double lr = 0;         ///< The first optimiser's.
  double grad_norm = 0;  ///< Of all gradients, before any clipping.
};

/// One epoch, for `on_epoch`.
struct EpochReport {
  Index epoch = 0;
  Metrics train;       ///< "loss" and the batches' metrics, as they were during the epoch.
  Metrics validation;  ///< The same, after the epoch; empty without validation.
  double train_seconds = 0;
  Index skipped_steps = 0;  ///< Those whose gradient was not finite.
  Index train_tokens = 0;
  Index step = 0;  ///< Its last, counted across epochs.
};

/// What `fit` returns.
struct History {
  std::vector<EpochReport> epochs;
  /// The epoch that validated best, from 1; without validation, the last.
  Index best_epoch = 0;
  /// At most 200 evenly spaced steps, each with the mean loss since the one before. If the batches
  /// have no `size()`, every 100th step.
  std::vector<StepReport> curve;
};

}  // namespace heed::optim
