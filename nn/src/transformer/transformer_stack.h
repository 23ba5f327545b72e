// What the Transformer's stacks of layers share.
#pragma once

#include <heed/nn/transformer.h>

#include "core/internal/checks.h"

namespace heed::nn {

inline double inner_dropout(const TransformerOptions& options) {
  return options.inner_dropout.value_or(options.dropout);
}

inline bool is_gated(Activation activation) {
  return activation == Activation::swiglu || activation == Activation::geglu;
}

inline MultiheadAttentionOptions memory_attention_options(const TransformerOptions& options) {
  return {.dropout = inner_dropout(options),
          .bias = options.bias,
          .head_width = options.head_width,
          .kv_heads = options.kv_heads,
          .scale = options.scale};
}

inline MultiheadAttentionOptions self_attention_options(const TransformerOptions& options,
                                                        bool causal) {
  MultiheadAttentionOptions own = memory_attention_options(options);
  own.causal = causal;
  own.window = options.window;
  own.rotary = options.rotary;
  own.alibi = options.alibi;
  own.relative = options.relative;
  return own;
}

template <class Kind, class Options>
void build_layers(const char* name, std::vector<Kind>& layers, const Scope& scope, Index width,
                  Index heads, Index count, const Options& options) {
  detail::check_positive(name, "the number of layers", count);
  const auto table = [&](Index i) {
    return scope / "layers" / i / "self_attn" / "relative_attention_bias";
  };
  for (Index i = 0; i < count; ++i) {
    if (i > 0 && options.relative && options.share_relative_bias)
      table(i).tie("weight", table(0).find("weight"));
    layers.emplace_back(scope / "layers" / i, width, heads, options);
  }
}

template <class Kind>
void build_stack(const char* name, std::vector<Kind>& layers, std::optional<detail::AnyNorm>& norm,
                 const Scope& scope, Index width, Index heads, Index count,
                 const TransformerOptions& options) {
  build_layers(name, layers, scope, width, heads, count, options);
  if (options.final_norm) norm.emplace(scope / "norm", width, options);
}

// `apply(layer, x)` gives an Attended.
template <class Kind, class Outputs, class Apply>
TransformerResult<Outputs> run_stack(const std::vector<Kind>& layers,
                                     const std::optional<detail::AnyNorm>& norm, const Outputs& x,
                                     const Apply& apply) {
  TransformerResult<Outputs> result{x, {}};
  for (const Kind& layer : layers) {
    const Attended<Outputs> attended = apply(layer, result.outputs);
    result.outputs = attended.outputs;
    if (attended.weights.defined()) result.weights.push_back(attended.weights);
  }
  if (norm) result.outputs = (*norm)(result.outputs);
  return result;
}

}  // namespace heed::nn
