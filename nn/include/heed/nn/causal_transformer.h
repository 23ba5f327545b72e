// The layers of a decoder-only language model. The defaults and the parameters' names are those of
// Llama in the transformers library.
#pragma once

#include <heed/nn/transformer.h>

namespace heed::nn {

struct CausalTransformerOptions {
  /// 0 means 4 * width; or, if gated, 8/3 * width rounded up to a multiple of 8.
  Index feed_forward = 0;
  /// For grouped-query attention; 0 means as many as the query heads.
  Index kv_heads = 0;
  /// 0 means the width over the heads.
  Index head_width = 0;
  /// A query sees itself and this many keys before it.
  std::optional<Index> window = {};
  Activation activation = Activation::swiglu;
  Norm norm = Norm::rms;
  double eps = 1e-6;
  /// `std::nullopt` for a model that gets its positions in another way.
  std::optional<RotaryOptions> rotary = RotaryOptions{};
  bool alibi = false;
  std::optional<RelativePositions> relative = {};
  /// All layers of a stack use the first one's table of relative biases.
  bool share_relative_bias = true;
  /// Biases on attention's four projections.
  bool attention_bias = false;
  /// In place of `attention_bias` on `o_proj`.
  std::optional<bool> output_bias = {};
  /// Biases on the `mlp`.
  bool mlp_bias = false;
  /// An RMSNorm on each head's queries and keys.
  bool qk_norm = false;
  /// Of the scores; by default 1 / sqrt(a head's width).
  std::optional<double> scale = {};
  /// On both residual branches.
  double dropout = 0;
  /// On the attention weights.
  double attention_dropout = 0;
  bool final_norm = true;
  /// For every projection; by default normal, with a standard deviation of 0.02.
  Initializer weight_init = {};
};

/// x + self_attn(input_layernorm(x)), and then x + mlp(post_attention_layernorm(x)). `self_attn` is
/// causal, with `q_proj`, `k_proj`, `v_proj` and `o_proj`. `mlp` has `up_proj`, `down_proj` and,
/// if gated, `gate_proj`.
class CausalTransformerLayer : Layer {
 public:
  CausalTransformerLayer(const Scope& scope, Index width, Index heads,
                         const CausalTransformerOptions& options = {});

  Attended<Sequences> operator()(const Sequences& x, const AttentionCall& call = {}) const;
  Attended<Tensor> operator()(const Tensor& x, const AttentionCall& call = {}) const;
  /// For tokens that follow those in `cache`, and then join them.
  Attended<Sequences> operator()(const Sequences& x, KeyValueCache& cache,
                                 const AttentionCall& call = {}) const;
  Attended<Tensor> operator()(const Tensor& x, KeyValueCache& cache,
                              const AttentionCall& call = {}) const;

 private:
  Attended<Sequences> run(const Sequences& x, KeyValueCache* cache,
                          const AttentionCall& call) const;

  MultiheadAttention attend_;
  detail::FeedForward feed_forward_;
  detail::Residual attention_branch_, feed_forward_branch_;
};

/// A decoder-only Transformer, as in Llama. It takes and gives vectors: add an Embedding before it
/// and a Linear after it. Parameters: `layers.0`, `layers.1`, ... and with `final_norm`, `norm`.
///
///     const nn::CausalTransformer model(scope / "model", 576, 9, 30, {.kv_heads = 3});
///     const Sequences logits = lm_head(model(embed_tokens(ids)).outputs);
class CausalTransformer : Layer {
 public:
  CausalTransformer(const Scope& scope, Index width, Index heads, Index layers,
                    const CausalTransformerOptions& options = {});

  TransformerResult<Sequences> operator()(const Sequences& x, const AttentionCall& call = {}) const;
  TransformerResult<Tensor> operator()(const Tensor& x, const AttentionCall& call = {}) const;
  /// For tokens that follow those in `cache`, and then join them.
  TransformerResult<Sequences> operator()(const Sequences& x, KeyValueCache& cache,
                                          const AttentionCall& call = {}) const;
  TransformerResult<Tensor> operator()(const Tensor& x, KeyValueCache& cache,
                                       const AttentionCall& call = {}) const;

 private:
  std::vector<CausalTransformerLayer> layers_;
  std::optional<detail::AnyNorm> norm_;
};

}  // namespace heed::nn
