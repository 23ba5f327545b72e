#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/fused.h>
#include <heed/autograd/math.h>
#include <heed/autograd/tape.h>
#include <heed/nn/transformer.h>

#include "nn/src/layer_support.h"
#include "nn/src/transformer_stack.h"

namespace heed::detail {

FeedForward::FeedForward(const nn::Scope& scope, Index width, const nn::TransformerOptions& options)
    : expand_(scope / "linear1", width, options.feed_forward),
      contract_(scope / "linear2", options.feed_forward, width),
      activation_(options.activation),
      dropout_(inner_dropout(options)) {}

void FeedForward::check(const char* layer, const Sequences& x) const {
  nn::check_tokens(layer, x, expand_.weight().size(1), expand_.weight());
}

Sequences FeedForward::operator()(const Sequences& x) const {
  const bool is_relu = activation_ == nn::Activation::relu;
  const bool is_adapted = expand_.has_adapter() || contract_.has_adapter();
  if (is_relu && !is_adapted && (dropout_ == 0 || !is_training())) {
    return x.with_values(relu_feed_forward(x.values(), {expand_.weight(), expand_.bias()},
                                           {contract_.weight(), contract_.bias()}));
  }
  return contract_(dropout(is_relu ? relu(expand_(x)) : gelu(expand_(x)), dropout_));
}

Residual::Residual(const nn::Scope& scope, Index width, const nn::TransformerOptions& options)
    : norm_(scope, width, {.eps = options.eps}),
      norm_first_(options.norm_first),
      dropout_(options.dropout) {
  check_fraction("Transformer", "dropout", dropout_);
}

Sequences Residual::input(const Sequences& x) const { return norm_first_ ? norm_(x) : x; }

Sequences Residual::join(const Sequences& x, const Sequences& branch) const {
  const Sequences sum = x + dropout(branch, dropout_);
  return norm_first_ ? sum : norm_(sum);
}

}  // namespace heed::detail

namespace heed::nn {

TransformerEncoderLayer::TransformerEncoderLayer(const Scope& scope, Index width, Index heads,
                                                 const TransformerOptions& options)
    : attend_(scope / "self_attn", width, heads,
              {.causal = options.causal,
               .window = options.window,
               .dropout = inner_dropout(options),
               .head_width = options.head_width}),
      feed_forward_(scope, width, options),
      attention_branch_(scope / "norm1", width, options),
      feed_forward_branch_(scope / "norm2", width, options) {}

Attended<Sequences> TransformerEncoderLayer::operator()(const Sequences& x,
                                                        AttentionWeights weights) const {
  feed_forward_.check("TransformerEncoderLayer", x);
  const Attended<Sequences> attended = attend_(attention_branch_.input(x), weights);
  const Sequences mixed = attention_branch_.join(x, attended.outputs);
  return {feed_forward_branch_.join(mixed, feed_forward_(feed_forward_branch_.input(mixed))),
          attended.weights};
}

Attended<Tensor> TransformerEncoderLayer::operator()(const Tensor& x,
                                                     AttentionWeights weights) const {
  return as_plain((*this)(detail::as_sequences("TransformerEncoderLayer", x), weights));
}

TransformerEncoder::TransformerEncoder(const Scope& scope, Index width, Index heads, Index layers,
                                       const TransformerOptions& options) {
  build_stack("TransformerEncoder", layers_, norm_, scope, width, heads, layers, options);
}

TransformerResult<Sequences> TransformerEncoder::operator()(const Sequences& x,
                                                            AttentionWeights weights) const {
  return run_stack(
      layers_, norm_, x,
      [&](const TransformerEncoderLayer& layer, const Sequences& y) { return layer(y, weights); });
}

TransformerResult<Tensor> TransformerEncoder::operator()(const Tensor& x,
                                                         AttentionWeights weights) const {
  return as_plain((*this)(detail::as_sequences("TransformerEncoder", x), weights));
}

}  // namespace heed::nn
