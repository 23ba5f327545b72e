#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/nn/batch_norm.h>

#include <algorithm>

#include "core/internal/window_checks.h"
#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

// The count alone does not tell: some published weights have statistics, and a count of 0.
bool is_as_built(const detail::RunningStatistics& running) {
  if (!running.mean.defined() || running.batches.item<Index>() > 0) return false;
  const auto is_all = [](const Tensor& x, double value) {
    return std::ranges::count(x.to_vector<double>(), value) == x.numel();
  };
  return is_all(running.mean, 0) && is_all(running.variance, 1);
}

}  // namespace

BatchNorm::BatchNorm(const Scope& scope, Index channels, const BatchNormOptions& options)
    : channels_(channels), options_(options) {
  detail::check_positive("BatchNorm", "the number of channels", channels);
  detail::check_not_negative("BatchNorm", "eps", options.eps);
  detail::check_fraction("BatchNorm", "the momentum", options.momentum.value_or(0));
  if (options.affine) {
    weight_ = scope.parameter("weight", {channels}, constant(1));
    bias_ = scope.parameter("bias", {channels}, constant(0));
  }
  if (options.track_running_stats) {
    running_ = {scope.buffer("running_mean", zeros({channels})),
                scope.buffer("running_var", ones({channels})),
                scope.buffer("num_batches_tracked", zeros({}, DType::i64)), options.momentum};
  }
}

Tensor BatchNorm::operator()(const Tensor& x) const {
  detail::check_channels("BatchNorm", x, channels_);
  const bool is_frozen = options_.freeze_running_stats && options_.affine &&
                         !weight_.requires_grad() && !bias_.requires_grad();
  if (is_frozen && is_training() && is_as_built(running_)) {
    throw Error(
        "BatchNorm: this frozen layer would use running statistics that were never trained or "
        "loaded; set `freeze_running_stats` to false to use each batch's, as PyTorch does");
  }
  return detail::batch_normalized("BatchNorm", x, running_, weight_, bias_,
                                  is_training() && !is_frozen, options_.eps);
}

Sequences BatchNorm::operator()(const Sequences& x) const {
  return x.with_values((*this)(detail::token_features("BatchNorm", x)));
}

}  // namespace heed::nn
