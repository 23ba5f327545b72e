// The Transformer's encoder (Vaswani et al. 2017), with PyTorch's parameter names and defaults.
#pragma once

#include <heed/nn/layer_norm.h>
#include <heed/nn/multihead_attention.h>

#include <vector>

namespace heed::nn {

/// Of the feed-forward network. `swiglu` and `geglu` are gated (Shazeer 2020): a third Linear gives
/// a gate, whose `silu` or `gelu_tanh` multiplies the feed-forward units.
enum class Activation { relu, gelu, gelu_tanh, silu, swiglu, geglu };

/// LayerNorm or RMSNorm.
enum class Norm { layer, rms };

struct TransformerOptions {
  Index feed_forward = 2048;
  /// On the attention weights, the feed-forward units and both residual branches.
  double dropout = 0.1;
  Activation activation = Activation::relu;
  /// x + f(norm(x)) rather than norm(x + f(x)).
  bool norm_first = false;
  double eps = 1e-5;
  bool causal = false;
  std::optional<Index> window = {};
  /// For a stack of layers: a last layer norm, as is usual with `norm_first`.
  bool final_norm = false;
  /// In place of `dropout` on the attention weights and the feed-forward units.
  std::optional<double> inner_dropout = {};
  /// 0 means the width over the heads.
  Index head_width = 0;
  Norm norm = Norm::layer;
  /// Of every Linear and LayerNorm.
  bool bias = true;
  /// For grouped-query attention; 0 means as many as the query heads.
  Index kv_heads = 0;
  /// Of the scores; by default 1 / sqrt(a head's width).
  std::optional<double> scale = {};
  /// Rotary positions, in self-attention alone.
  std::optional<RotaryOptions> rotary = {};
  /// ALiBi, in self-attention alone.
  bool alibi = false;
  /// Learned relative biases, in self-attention alone.
  std::optional<RelativePositions> relative = {};
  /// All layers of a stack use the first one's table of relative biases, as in T5 and MPNet.
  bool share_relative_bias = true;
};

}  // namespace heed::nn

namespace heed::detail {

class AnyNorm {
 public:
  AnyNorm(const nn::Scope& scope, Index width, const nn::TransformerOptions& options);

  Tensor operator()(const Tensor& x) const;
  Sequences operator()(const Sequences& x) const { return x.with_values((*this)(x.values())); }

 private:
  std::optional<nn::LayerNorm> layer_;
  std::optional<nn::RMSNorm> rms_;
};

/// A Linear, the activation and another Linear.
class FeedForward {
 public:
  struct Names {
    const char *expand, *contract, *gate;
  };

  FeedForward(const nn::Scope& scope, Index width, const nn::TransformerOptions& options);
  FeedForward(const nn::Scope& scope, Index width, const nn::TransformerOptions& options,
              const Names& names, const nn::LinearOptions& linear);

  void check(const char* layer, const Sequences& x) const;
  Sequences operator()(const Sequences& x) const;

 private:
  Sequences units(const Sequences& x) const;

  nn::Linear expand_, contract_;
  std::optional<nn::Linear> gate_;
  nn::Activation activation_;
  double dropout_;
};

/// The norm and the dropout around a branch f: `join(x, f(input(x)))`.
class Residual {
 public:
  Residual(const nn::Scope& scope, Index width, const nn::TransformerOptions& options);

  Sequences input(const Sequences& x) const;
  Sequences join(const Sequences& x, const Sequences& branch) const;

 private:
  AnyNorm norm_;
  bool norm_first_;
  double dropout_;
};

}  // namespace heed::detail

namespace heed::nn {

/// Self-attention and a feed-forward network, each a residual branch.
/// Parameters: `self_attn`, `linear1`, `linear2`, `norm1` and `norm2`; `gate` if it is gated.
class TransformerEncoderLayer : Layer {
 public:
  TransformerEncoderLayer(const Scope& scope, Index width, Index heads,
                          const TransformerOptions& options = {});

  Attended<Sequences> operator()(const Sequences& x,
                                 AttentionWeights weights = AttentionWeights::none) const;
  Attended<Tensor> operator()(const Tensor& x,
                              AttentionWeights weights = AttentionWeights::none) const;
  /// With a mask or bias.
  Attended<Sequences> operator()(const Sequences& x, const AttentionCall& call) const;
  Attended<Tensor> operator()(const Tensor& x, const AttentionCall& call) const;

 private:
  MultiheadAttention attend_;
  detail::FeedForward feed_forward_;
  detail::Residual attention_branch_, feed_forward_branch_;
};

template <class Outputs>
struct TransformerResult {
  Outputs outputs;
  /// Each layer's, if they were asked for.
  std::vector<Sequences> weights;
};

/// A stack of encoder layers. Parameters: `layers.0`, `layers.1`, ... and with `final_norm`,
/// `norm`.
class TransformerEncoder : Layer {
 public:
  TransformerEncoder(const Scope& scope, Index width, Index heads, Index layers,
                     const TransformerOptions& options = {});

  TransformerResult<Sequences> operator()(const Sequences& x,
                                          AttentionWeights weights = AttentionWeights::none) const;
  TransformerResult<Tensor> operator()(const Tensor& x,
                                       AttentionWeights weights = AttentionWeights::none) const;
  /// With a mask or bias, for every layer.
  TransformerResult<Sequences> operator()(const Sequences& x, const AttentionCall& call) const;
  TransformerResult<Tensor> operator()(const Tensor& x, const AttentionCall& call) const;

 private:
  std::vector<TransformerEncoderLayer> layers_;
  std::optional<detail::AnyNorm> norm_;
};

}  // namespace heed::nn
