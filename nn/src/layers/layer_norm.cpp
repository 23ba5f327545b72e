#include <heed/autograd/normalization.h>
#include <heed/nn/layer_norm.h>

#include "core/internal/checks.h"

namespace heed::nn {

LayerNorm::LayerNorm(const Scope& scope, Index width, const LayerNormOptions& options)
    : eps_(options.eps) {
  detail::check_positive("LayerNorm", "the width", width);
  detail::check_not_negative("LayerNorm", "eps", options.eps);
  weight_ = scope.parameter("weight", {width}, constant(1));
  if (options.bias) bias_ = scope.parameter("bias", {width}, constant(0));
}

Tensor LayerNorm::operator()(const Tensor& x) const { return layer_norm(x, weight_, bias_, eps_); }

Sequences LayerNorm::operator()(const Sequences& x) const {
  return layer_norm(x, weight_, bias_, eps_);
}

RMSNorm::RMSNorm(const Scope& scope, Index width, const RMSNormOptions& options)
    : eps_(options.eps) {
  detail::check_positive("RMSNorm", "the width", width);
  detail::check_not_negative("RMSNorm", "eps", options.eps.value_or(0));
  weight_ = scope.parameter("weight", {width}, constant(1));
}

Tensor RMSNorm::operator()(const Tensor& x) const { return rms_norm(x, weight_, eps_); }

Sequences RMSNorm::operator()(const Sequences& x) const { return rms_norm(x, weight_, eps_); }

}  // namespace heed::nn
