// The Transformer's encoder (Vaswani et al. 2017), with PyTorch's parameter names and defaults.
#pragma once

#include <heed/nn/layer_norm.h>
#include <heed/nn/multihead_attention.h>

#include <vector>

namespace heed::nn {

enum class Activation { relu, gelu };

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
  /// For a TransformerEncoder: a last layer norm, as is usual with `norm_first`.
  bool final_norm = false;
};

/// Self-attention and a feed-forward network, each a residual branch.
/// Parameters: `self_attn`, `linear1`, `linear2`, `norm1` and `norm2`.
class TransformerEncoderLayer : Layer {
 public:
  TransformerEncoderLayer(const Scope& scope, Index width, Index heads,
                          const TransformerOptions& options = {});

  Attended<Sequences> operator()(const Sequences& x, Weights weights = Weights::none) const;
  Attended<Tensor> operator()(const Tensor& x, Weights weights = Weights::none) const;

 private:
  Sequences feed_forward(const Sequences& x) const;

  MultiheadAttention attend_;
  Linear expand_, contract_;
  LayerNorm attention_norm_, feed_forward_norm_;
  TransformerOptions options_;
};

template <class Outputs>
struct Encoded {
  Outputs outputs;
  /// Each layer's, if they were asked for.
  std::vector<Sequences> weights;
};

/// Parameters: `layers.0`, `layers.1`, ... and with `final_norm`, `norm`.
class TransformerEncoder : Layer {
 public:
  TransformerEncoder(const Scope& scope, Index width, Index heads, Index layers,
                     const TransformerOptions& options = {});

  Encoded<Sequences> operator()(const Sequences& x, Weights weights = Weights::none) const;
  Encoded<Tensor> operator()(const Tensor& x, Weights weights = Weights::none) const;

 private:
  std::vector<TransformerEncoderLayer> layers_;
  std::optional<LayerNorm> norm_;
};

}  // namespace heed::nn
