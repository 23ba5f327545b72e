#include <heed/autograd/products.h>
#include <heed/nn/linear.h>

#include "nn/src/layer_support.h"

namespace heed::nn {

Linear::Linear(const Scope& scope, Index in, Index out, const LinearOptions& options) {
  detail::check_positive("Linear", "the input width", in);
  detail::check_positive("Linear", "the output width", out);
  weight_ = scope.parameter("weight", {out, in}, or_scaled_uniform(options.weight_init, in));
  if (options.bias)
    bias_ = scope.parameter("bias", {out}, or_scaled_uniform(options.bias_init, in));
}

Tensor Linear::operator()(const Tensor& x) const { return linear(x, weight_, bias_); }

Sequences Linear::operator()(const Sequences& x) const { return linear(x, weight_, bias_); }

}  // namespace heed::nn
