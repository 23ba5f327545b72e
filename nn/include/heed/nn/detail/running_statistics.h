// Batch normalisation's state, for its layer and for `fit`.
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <optional>
#include <vector>

namespace heed::detail {

/// Of some values: how many, their mean, and the sum of their squared distances from it.
struct Moments {
  double count = 0, mean = 0, squares = 0;

  /// Takes in further values (Chan et al. 1979).
  void add(const Moments& more) {
    const double share = more.count / (count + more.count), gap = more.mean - mean;
    squares += more.squares + gap * gap * count * share;
    mean += gap * share;
    count += more.count;
  }
};

struct RunningStatistics {
  Tensor mean, variance;
  /// How many updates there have been: an i64 scalar, or undefined.
  Tensor batches;
  /// Unset, every batch has the same weight.
  std::optional<double> momentum;

  /// From each channel's moments, unless one is not finite. Safe from several threads at once.
  void update(const std::vector<Moments>& batch) const;

  /// If set, this thread's forward passes offer their updates to it. It returns whether it takes
  /// one, to make it later or never.
  using Deferral = std::function<bool(const RunningStatistics&, const std::vector<Moments>&)>;
  static inline thread_local const Deferral* deferral = nullptr;
};

Tensor batch_normalized(const char* op, const Tensor& x, const RunningStatistics& running,
                        const Tensor& weight, const Tensor& bias, bool training, double eps);

}  // namespace heed::detail
