#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/tape.h>
#include <heed/nn/detail/fused.h>
#include <heed/nn/functional/swiglu.h>
#include <heed/nn/transformer.h>

#include "nn/src/layer_support.h"
#include "nn/src/transformer/transformer_stack.h"

namespace heed::detail {

AnyNorm::AnyNorm(const nn::Scope& scope, Index width, const nn::TransformerOptions& options) {
  if (options.norm == nn::Norm::rms) {
    rms_.emplace(scope, width, nn::RMSNormOptions{options.eps});
  } else {
    layer_.emplace(scope, width, nn::LayerNormOptions{options.eps, options.bias});
  }
}

Tensor AnyNorm::operator()(const Tensor& x) const { return rms_ ? (*rms_)(x) : (*layer_)(x); }

FeedForward::FeedForward(const nn::Scope& scope, Index width, const nn::TransformerOptions& options)
    : FeedForward(scope, width, options, {"linear1", "linear2", "gate"}, {.bias = options.bias}) {}

FeedForward::FeedForward(const nn::Scope& scope, Index width, const nn::TransformerOptions& options,
                         const Names& names, const nn::LinearOptions& linear)
    : expand_(scope / names.expand, width, options.feed_forward, linear),
      contract_(scope / names.contract, options.feed_forward, width, linear),
      activation_(options.activation),
      dropout_(inner_dropout(options)) {
  if (is_gated(activation_)) gate_.emplace(scope / names.gate, width, options.feed_forward, linear);
}

void FeedForward::check(const char* layer, const Sequences& x) const {
  nn::check_tokens(layer, x, expand_.weight().size(1), expand_.weight());
}

Sequences FeedForward::units(const Sequences& x) const {
  const GeluOptions by_tanh{.approximate = Approximate::tanh};
  const Sequences y = expand_(x);
  switch (activation_) {
    case nn::Activation::relu: return relu(y);
    case nn::Activation::gelu: return gelu(y);
    case nn::Activation::gelu_tanh: return gelu(y, by_tanh);
    case nn::Activation::silu: return silu(y);
    case nn::Activation::swiglu: return swiglu((*gate_)(x), y);
    case nn::Activation::geglu: return gelu((*gate_)(x), by_tanh) * y;
  }
  throw Error("Transformer: there is no activation {}", static_cast<int>(activation_));
}

Sequences FeedForward::operator()(const Sequences& x) const {
  const bool is_plain =
      expand_.bias().defined() && !expand_.has_adapter() && !contract_.has_adapter();
  if (activation_ == nn::Activation::relu && is_plain && (dropout_ == 0 || !is_training())) {
    return x.with_values(relu_feed_forward(x.values(), {expand_.weight(), expand_.bias()},
                                           {contract_.weight(), contract_.bias()}));
  }
  return contract_(dropout(units(x), dropout_));
}

Residual::Residual(const nn::Scope& scope, Index width, const nn::TransformerOptions& options)
    : norm_(scope, width, options), norm_first_(options.norm_first), dropout_(options.dropout) {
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
    : attend_(scope / "self_attn", width, heads, self_attention_options(options, options.causal)),
      feed_forward_(scope, width, options),
      attention_branch_(scope / "norm1", width, options),
      feed_forward_branch_(scope / "norm2", width, options) {}

Attended<Sequences> TransformerEncoderLayer::operator()(const Sequences& x,
                                                        const AttentionCall& call) const {
  feed_forward_.check("TransformerEncoderLayer", x);
  const Attended<Sequences> attended = attend_(attention_branch_.input(x), call);
  const Sequences mixed = attention_branch_.join(x, attended.outputs);
  return {feed_forward_branch_.join(mixed, feed_forward_(feed_forward_branch_.input(mixed))),
          attended.weights};
}

Attended<Tensor> TransformerEncoderLayer::operator()(const Tensor& x,
                                                     const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("TransformerEncoderLayer", x), call));
}

Attended<Sequences> TransformerEncoderLayer::operator()(const Sequences& x,
                                                        AttentionWeights weights) const {
  return (*this)(x, AttentionCall{.weights = weights});
}

Attended<Tensor> TransformerEncoderLayer::operator()(const Tensor& x,
                                                     AttentionWeights weights) const {
  return (*this)(x, AttentionCall{.weights = weights});
}

TransformerEncoder::TransformerEncoder(const Scope& scope, Index width, Index heads, Index layers,
                                       const TransformerOptions& options) {
  build_stack("TransformerEncoder", layers_, norm_, scope, width, heads, layers, options);
}

TransformerResult<Sequences> TransformerEncoder::operator()(const Sequences& x,
                                                            const AttentionCall& call) const {
  return run_stack(
      layers_, norm_, x,
      [&](const TransformerEncoderLayer& layer, const Sequences& y) { return layer(y, call); });
}

TransformerResult<Tensor> TransformerEncoder::operator()(const Tensor& x,
                                                         const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("TransformerEncoder", x), call));
}

TransformerResult<Sequences> TransformerEncoder::operator()(const Sequences& x,
                                                            AttentionWeights weights) const {
  return (*this)(x, AttentionCall{.weights = weights});
}

TransformerResult<Tensor> TransformerEncoder::operator()(const Tensor& x,
                                                         AttentionWeights weights) const {
  return (*this)(x, AttentionCall{.weights = weights});
}

}  // namespace heed::nn
