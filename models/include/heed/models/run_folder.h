// The folder of a training run: its checkpoint, its metrics.jsonl and, at the end, its model.
#pragma once

#include <heed/datasets/pair_dataset.h>
#include <heed/optim/fit.h>

#include <filesystem>
#include <optional>

namespace heed::models {

struct RunOptions {
  /// Empty to train in memory alone. A folder serves one run at a time.
  std::filesystem::path folder = {};
  /// Carries on from the folder's checkpoint, or starts from the beginning if there is none.
  /// Other data or settings than the checkpoint's are an error that names them.
  bool resume = false;
  /// Discards an earlier run's checkpoint now, and replaces its model at the end.
  bool overwrite = false;
  /// By default 60, or more for a large language model.
  std::optional<double> checkpoint_seconds = {};
};

/// Whether there is anything to resume from.
bool has_checkpoint(const std::filesystem::path& folder);

/// How to divide the data for this run: `by_position` if it resumes one that release 1.0 began.
/// Under `mpirun`, every rank must make the call.
datasets::SplitMethod split_method_for(const RunOptions& run);

/// Adds the figures from a test set to a finished run's metrics.jsonl.
void log_test_metrics(const std::filesystem::path& folder, const optim::Metrics& metrics);

}  // namespace heed::models
