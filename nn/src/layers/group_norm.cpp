#include <heed/nn/functional/channel_norms.h>
#include <heed/nn/group_norm.h>

#include "core/internal/window_checks.h"
#include "nn/src/layer_support.h"

namespace heed::nn {

GroupNorm::GroupNorm(const Scope& scope, Index groups, Index channels,
                     const GroupNormOptions& options)
    : groups_(groups), channels_(channels), eps_(options.eps) {
  detail::check_positive("GroupNorm", "the number of channels", channels);
  detail::check_groups("GroupNorm", groups, "channels", channels);
  detail::check_not_negative("GroupNorm", "eps", options.eps);
  if (!options.affine) return;
  weight_ = scope.parameter("weight", {channels}, constant(1));
  bias_ = scope.parameter("bias", {channels}, constant(0));
}

Tensor GroupNorm::operator()(const Tensor& x) const {
  detail::check_channels("GroupNorm", x, channels_);
  return group_norm(x, groups_, weight_, bias_, eps_);
}

Sequences GroupNorm::operator()(const Sequences& x) const {
  detail::check_channels("GroupNorm", detail::token_features("GroupNorm", x), channels_);
  return group_norm(x, groups_, weight_, bias_, eps_);
}

}  // namespace heed::nn
