#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/nn/batch_norm.h>

#include "core/internal/window_checks.h"
#include "nn/src/layer_support.h"

namespace heed::nn {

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
  return detail::batch_normalized("BatchNorm", x, running_, weight_, bias_,
                                  is_training() && !is_frozen, options_.eps);
}

Sequences BatchNorm::operator()(const Sequences& x) const {
  return x.with_values((*this)(detail::token_features("BatchNorm", x)));
}

}  // namespace heed::nn
