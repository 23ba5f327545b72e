#include <heed/autograd/arithmetic.h>
#include <heed/autograd/attention.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/core/creation.h>
#include <heed/nn/attention_pool.h>
#include <heed/nn/detail/fused.h>

#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

Linear attention_projection(const char* layer, const Scope& scope, Index width,
                            const AttentionPoolOptions& options) {
  const Index hidden = options.hidden == 0 ? width : options.hidden;
  detail::check_positive(layer, "the width", width);
  detail::check_positive(layer, "the hidden width", hidden);
  return {scope,
          width,
          hidden,
          {.bias = options.bias, .weight_init = uniform(-0.1, 0.1), .bias_init = constant(0)}};
}

Tensor context_vectors(const Scope& scope, Index count, Index width) {
  return (scope / "context").parameter("weight", {count, width}, uniform(-0.1, 0.1));
}

// One weighted sum for each column of `weights`, side by side.
Tensor weighted_sums(const Sequences& values, const Sequences& weights) {
  std::vector<Tensor> sums;
  for (const Tensor& column : split(weights.values(), 1, 1))
    sums.push_back(weighted_sum(values, weights.with_values(column)));
  return cat(sums, -1);
}

template <class Pool>
Pooled<Tensor> pool_plain(const char* layer, const Pool& pool, const Tensor& states) {
  const Pooled<Sequences> pooled = pool(detail::as_sequences(layer, states));
  return {pooled.summary, detail::as_batch(pooled.weights, states.size(1))};
}

}  // namespace

AttentionPool::AttentionPool(const Scope& scope, Index width, const AttentionPoolOptions& options)
    : project_(attention_projection("AttentionPool", scope / "project", width, options)),
      context_(context_vectors(scope, 1, project_.weight().size(0))) {}

Pooled<Sequences> AttentionPool::operator()(const Sequences& states) const {
  check_tokens("AttentionPool", states, project_.weight().size(1), context_);
  const Sequences weights =
      softmax(states.with_values(detail::tanh_dot(project_(states.values()), context_)));
  return {weighted_sum(states, weights), weights};
}

Pooled<Tensor> AttentionPool::operator()(const Tensor& states) const {
  return pool_plain("AttentionPool", *this, states);
}

GatedAttentionPool::GatedAttentionPool(const Scope& scope, Index width,
                                       const AttentionPoolOptions& options)
    : project_(attention_projection("GatedAttentionPool", scope / "project", width, options)),
      gate_(attention_projection("GatedAttentionPool", scope / "gate", width, options)),
      context_(context_vectors(scope, 1, project_.weight().size(0))) {}

Pooled<Sequences> GatedAttentionPool::operator()(const Sequences& states) const {
  check_tokens("GatedAttentionPool", states, project_.weight().size(1), context_);
  const Sequences weights =
      softmax(linear(tanh(project_(states)) * sigmoid(gate_(states)), context_));
  return {weighted_sum(states, weights), weights};
}

Pooled<Tensor> GatedAttentionPool::operator()(const Tensor& states) const {
  return pool_plain("GatedAttentionPool", *this, states);
}

MultiHopAttentionPool::MultiHopAttentionPool(const Scope& scope, Index width, Index hops,
                                             const MultiHopAttentionPoolOptions& options)
    : project_(attention_projection("MultiHopAttentionPool", scope / "project", width,
                                    {.hidden = options.hidden, .bias = false})) {
  detail::check_positive("MultiHopAttentionPool", "hops", hops);
  context_ = context_vectors(scope, hops, project_.weight().size(0));
}

Pooled<Sequences> MultiHopAttentionPool::operator()(const Sequences& states) const {
  check_tokens("MultiHopAttentionPool", states, project_.weight().size(1), context_);
  const Sequences weights = softmax(linear(tanh(project_(states)), context_));
  return {weighted_sums(states, weights), weights};
}

Pooled<Tensor> MultiHopAttentionPool::operator()(const Tensor& states) const {
  return pool_plain("MultiHopAttentionPool", *this, states);
}

Tensor hop_penalty(const Sequences& weights) {
  detail::check_floating("hop_penalty", weights.values());
  detail::check_rank("hop_penalty", "the weights", weights.values(), 2);
  const DType dtype = weights.values().dtype();
  const Tensor identity = reshape(eye(weights.values().size(1), dtype), {1, -1});
  const Tensor has_tokens = cast(gt(tensor(weights.lengths(), {weights.size(), 1}), 0), dtype);
  const Tensor excess =
      weighted_sums(weights, weights) - identity * has_tokens;  // [batch, hops * hops]
  return sum(excess * excess) / std::max<Index>(1, weights.size());
}

Tensor hop_penalty(const Tensor& weights) {
  return hop_penalty(detail::as_sequences("hop_penalty", weights));
}

ChainAttentionPool::ChainAttentionPool(const Scope& scope, Index width) {
  detail::check_positive("ChainAttentionPool", "the width", width);
  context_ = context_vectors(scope, 1, width);
  transitions_ = scope.parameter("transitions", {2, 2}, constant(0));
}

Pooled<Sequences> ChainAttentionPool::operator()(const Sequences& states) const {
  check_tokens("ChainAttentionPool", states, context_.size(1), context_);
  // Scaled in log space, since every marginal of a sequence may be tiny.
  const Sequences log_marginals =
      -softplus(-chain_log_odds(linear(states, context_), transitions_));
  const Sequences weights = 2 * softmax(log_marginals);
  return {weighted_sum(states, weights), weights};
}

Pooled<Tensor> ChainAttentionPool::operator()(const Tensor& states) const {
  return pool_plain("ChainAttentionPool", *this, states);
}

}  // namespace heed::nn
