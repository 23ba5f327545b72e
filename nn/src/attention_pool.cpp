#include <heed/autograd/detail/fused.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/nn/attention_pool.h>

#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

Linear attention_projection(const Scope& scope, Index width, const AttentionPoolOptions& options) {
  const Index hidden = options.hidden == 0 ? width : options.hidden;
  detail::check_positive("AttentionPool", "the width", width);
  detail::check_positive("AttentionPool", "the hidden width", hidden);
  return {scope,
          width,
          hidden,
          {.bias = options.bias, .weight_init = uniform(-0.1, 0.1), .bias_init = constant(0)}};
}

}  // namespace

AttentionPool::AttentionPool(const Scope& scope, Index width, const AttentionPoolOptions& options)
    : project_(attention_projection(scope / "project", width, options)),
      context_((scope / "context")
                   .parameter("weight", {1, project_.weight().size(0)}, uniform(-0.1, 0.1))) {}

Pooled<Sequences> AttentionPool::operator()(const Sequences& states) const {
  check_tokens("AttentionPool", states, project_.weight().size(1), context_);
  const Sequences weights =
      softmax(states.with_values(detail::tanh_dot(project_(states.values()), context_)));
  return {weighted_sum(states, weights), weights};
}

Pooled<Tensor> AttentionPool::operator()(const Tensor& states) const {
  const Pooled<Sequences> pooled = (*this)(detail::as_sequences("AttentionPool", states));
  return {pooled.summary, detail::as_batch(pooled.weights)};
}

}  // namespace heed::nn
