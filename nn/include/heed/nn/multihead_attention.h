// Multi-head self-attention and cross-attention.
//
// The attention weights are gathered only if the last argument asks for them. With `causal` or
// `window`, the last query stands at the last key, so earlier keys may come from a cache.
#pragma once

#include <heed/autograd/attention.h>
#include <heed/nn/functional/rotary.h>
#include <heed/nn/key_value_cache.h>
#include <heed/nn/layer_norm.h>
#include <heed/nn/linear.h>

namespace heed::nn {

struct MultiheadAttentionOptions {
  /// The width of the tokens that come in; 0 means that of the result.
  Index input_width = 0;
  /// A query sees no later key.
  bool causal = false;
  /// A query sees only the keys within this many places.
  std::optional<Index> window = {};
  /// On the attention weights.
  double dropout = 0;
  bool bias = true;
  /// Without it, the result is the heads' own outputs side by side. One head needs no mixing.
  bool project_output = true;
  /// 0 means the width over the heads. With another, only `out_proj` brings the result to the
  /// width.
  Index head_width = 0;
  /// For grouped-query attention; 0 means as many as the query heads.
  Index kv_heads = 0;
  /// Of the scores; by default 1 / sqrt(a head's width).
  std::optional<double> scale = {};
  /// Rotary positions on the queries and keys. The last query stands at the last key.
  std::optional<RotaryOptions> rotary = {};
  /// ALiBi, with the usual slopes.
  bool alibi = false;
  /// Learns a bias for each head and distance: `relative_attention_bias.weight` [rows, heads].
  std::optional<RelativePositions> relative = {};
  /// An RMSNorm on each head's queries and keys, before rotation: `q_norm` and `k_norm`.
  std::optional<RMSNormOptions> qk_norm = {};
  /// The parameters of the transformers library: `q_proj`, `k_proj`, `v_proj` and `o_proj`.
  bool separate_projections = false;
  /// In place of `bias` on the output's projection.
  std::optional<bool> output_bias = {};
  /// For every projection; by default PyTorch's.
  Initializer weight_init = {};
};

/// What may differ from one call to the next; see AttentionOptions. A mask is true where a query
/// may see a key, which is the opposite of PyTorch's MultiheadAttention.
struct AttentionCall {
  Tensor mask = {};
  Tensor bias = {};
  AttentionWeights weights = AttentionWeights::none;
};

/// A memory after its projections, from MultiheadAttention::prepare.
struct KeysAndValues {
  Sequences keys;
  Sequences values;
};

/// Scaled dot-product attention with learned queries, keys and values (Vaswani et al. 2017).
/// Parameters, as in PyTorch: `in_proj_weight` [3 * width, input width], `in_proj_bias`, and
/// `out_proj`. With fewer `kv_heads`, the keys and values have fewer of those rows.
///
///     const nn::MultiheadAttention attend(scope, 128, 4, {.window = 8});
///     const auto [outputs, weights] = attend(x, AttentionWeights::all);
///     attend(x, {.mask = allowed});
class MultiheadAttention : Layer {
 public:
  MultiheadAttention(const Scope& scope, Index width, Index heads,
                     const MultiheadAttentionOptions& options = {});

  /// Self-attention.
  Attended<Sequences> operator()(const Sequences& x,
                                 AttentionWeights weights = AttentionWeights::none) const;
  Attended<Tensor> operator()(const Tensor& x,
                              AttentionWeights weights = AttentionWeights::none) const;
  Attended<Sequences> operator()(const Sequences& x, const AttentionCall& call) const;
  Attended<Tensor> operator()(const Tensor& x, const AttentionCall& call) const;

  /// Self-attention for tokens that follow those in `cache`, and then join them.
  Attended<Sequences> operator()(const Sequences& x, KeyValueCache& cache,
                                 const AttentionCall& call = {}) const;
  Attended<Tensor> operator()(const Tensor& x, KeyValueCache& cache,
                              const AttentionCall& call = {}) const;

  /// Cross-attention, from each sequence of `x` to the same sequence of `memory`.
  Attended<Sequences> operator()(const Sequences& x, const Sequences& memory,
                                 AttentionWeights weights = AttentionWeights::none) const;
  Attended<Tensor> operator()(const Tensor& x, const Tensor& memory,
                              AttentionWeights weights = AttentionWeights::none) const;
  Attended<Sequences> operator()(const Sequences& x, const Sequences& memory,
                                 const AttentionCall& call) const;
  Attended<Tensor> operator()(const Tensor& x, const Tensor& memory,
                              const AttentionCall& call) const;

  /// Projects a memory once, for cross-attention that reads it many times. `first` is the rotary
  /// position of its first token.
  KeysAndValues prepare(const Sequences& memory, Index first = 0) const;
  Attended<Sequences> operator()(const Sequences& x, const KeysAndValues& memory,
                                 AttentionWeights weights = AttentionWeights::none) const;
  Attended<Sequences> operator()(const Sequences& x, const KeysAndValues& memory,
                                 const AttentionCall& call) const;

 private:
  enum Part { queries, keys, values };

  // `first` is each sequence's first position.
  Sequences project(const Sequences& x, Part part, const std::vector<Index>& first = {}) const;
  AttentionOptions options_for(const AttentionCall& call) const;
  Attended<Sequences> mixed(Attended<Sequences> heads) const;

  std::string name_;
  std::vector<Linear> in_;      // By Part.
  std::vector<RMSNorm> norms_;  // Likewise, if there are any.
  std::optional<Linear> out_;
  std::optional<RotaryOptions> rotary_;
  AttentionOptions options_;
};

}  // namespace heed::nn
