#include <heed/nn/causal_transformer.h>

#include "nn/src/layer_support.h"
#include "nn/src/transformer/transformer_stack.h"

namespace heed::nn {
namespace {

Initializer causal_weight_init(const CausalTransformerOptions& options) {
  return options.weight_init ? options.weight_init : normal(0, 0.02);
}

MultiheadAttentionOptions causal_attention_options(const CausalTransformerOptions& options) {
  return {.causal = true,
          .window = options.window,
          .dropout = options.attention_dropout,
          .bias = options.attention_bias,
          .head_width = options.head_width,
          .kv_heads = options.kv_heads,
          .scale = options.scale,
          .rotary = options.rotary,
          .alibi = options.alibi,
          .relative = options.relative,
          .qk_norm = options.qk_norm ? std::optional(RMSNormOptions{options.eps}) : std::nullopt,
          .separate_projections = true,
          .output_bias = options.output_bias,
          .weight_init = causal_weight_init(options)};
}

// For the norms, the residual branches and the feed-forward network.
TransformerOptions causal_block_options(Index width, const CausalTransformerOptions& options) {
  const Index usual = is_gated(options.activation) ? (width + 2) / 3 * 8 : 4 * width;
  return {.feed_forward = options.feed_forward == 0 ? usual : options.feed_forward,
          .dropout = options.dropout,
          .activation = options.activation,
          .norm_first = true,
          .eps = options.eps,
          .inner_dropout = 0,
          .norm = options.norm};
}

}  // namespace

CausalTransformerLayer::CausalTransformerLayer(const Scope& scope, Index width, Index heads,
                                               const CausalTransformerOptions& options)
    : attend_(scope / "self_attn", width, heads, causal_attention_options(options)),
      feed_forward_(scope / "mlp", width, causal_block_options(width, options),
                    {"up_proj", "down_proj", "gate_proj"},
                    {options.mlp_bias, causal_weight_init(options), constant(0)}),
      attention_branch_(scope / "input_layernorm", width, causal_block_options(width, options)),
      feed_forward_branch_(scope / "post_attention_layernorm", width,
                           causal_block_options(width, options)) {}

Attended<Sequences> CausalTransformerLayer::run(const Sequences& x, KeyValueCache* cache,
                                                const AttentionCall& call) const {
  feed_forward_.check("CausalTransformerLayer", x);
  const Sequences normed = attention_branch_.input(x);
  const Attended<Sequences> attended =
      cache != nullptr ? attend_(normed, *cache, call) : attend_(normed, call);
  const Sequences mixed = attention_branch_.join(x, attended.outputs);
  return {feed_forward_branch_.join(mixed, feed_forward_(feed_forward_branch_.input(mixed))),
          attended.weights};
}

Attended<Sequences> CausalTransformerLayer::operator()(const Sequences& x,
                                                       const AttentionCall& call) const {
  return run(x, nullptr, call);
}

Attended<Sequences> CausalTransformerLayer::operator()(const Sequences& x, KeyValueCache& cache,
                                                       const AttentionCall& call) const {
  return run(x, &cache, call);
}

Attended<Tensor> CausalTransformerLayer::operator()(const Tensor& x,
                                                    const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("CausalTransformerLayer", x), call));
}

Attended<Tensor> CausalTransformerLayer::operator()(const Tensor& x, KeyValueCache& cache,
                                                    const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("CausalTransformerLayer", x), cache, call));
}

CausalTransformer::CausalTransformer(const Scope& scope, Index width, Index heads, Index layers,
                                     const CausalTransformerOptions& options) {
  build_layers("CausalTransformer", layers_, scope, width, heads, layers, options);
  if (options.final_norm)
    norm_.emplace(scope / "norm", width, causal_block_options(width, options));
}

TransformerResult<Sequences> CausalTransformer::operator()(const Sequences& x,
                                                           const AttentionCall& call) const {
  return run_stack(layers_, norm_, x, [&](const CausalTransformerLayer& layer, const Sequences& y) {
    return layer(y, call);
  });
}

TransformerResult<Sequences> CausalTransformer::operator()(const Sequences& x, KeyValueCache& cache,
                                                           const AttentionCall& call) const {
  return run_stack(layers_, norm_, x, [&](const CausalTransformerLayer& layer, const Sequences& y) {
    return layer(y, cache, call);
  });
}

TransformerResult<Tensor> CausalTransformer::operator()(const Tensor& x,
                                                        const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("CausalTransformer", x), call));
}

TransformerResult<Tensor> CausalTransformer::operator()(const Tensor& x, KeyValueCache& cache,
                                                        const AttentionCall& call) const {
  return as_plain(x, (*this)(detail::as_sequences("CausalTransformer", x), cache, call));
}

}  // namespace heed::nn
