// The Transformer's decoder (Vaswani et al. 2017), with PyTorch's parameter names and defaults. Its
// self-attention is always causal.
#pragma once

#include <heed/nn/decoder_state.h>
#include <heed/nn/transformer.h>

namespace heed::nn {

/// As AttentionCall, for both of a decoder's attentions.
struct DecoderCall {
  /// On self-attention, besides the causal mask.
  Tensor mask = {};
  Tensor bias = {};
  Tensor memory_mask = {};
  Tensor memory_bias = {};
  AttentionWeights weights = AttentionWeights::none;
};

/// Self-attention, attention to a memory and a feed-forward network, each a residual branch. The
/// weights that it returns are those on the memory.
/// Parameters: `self_attn`, `multihead_attn`, `linear1`, `linear2` and `norm1` to `norm3`.
class TransformerDecoderLayer : Layer {
 public:
  TransformerDecoderLayer(const Scope& scope, Index width, Index heads,
                          const TransformerOptions& options = {});

  Attended<Sequences> operator()(const Sequences& x, const Sequences& memory,
                                 AttentionWeights weights = AttentionWeights::none) const;
  Attended<Tensor> operator()(const Tensor& x, const Tensor& memory,
                              AttentionWeights weights = AttentionWeights::none) const;
  Attended<Sequences> operator()(const Sequences& x, const Sequences& memory,
                                 const DecoderCall& call) const;
  Attended<Tensor> operator()(const Tensor& x, const Tensor& memory, const DecoderCall& call) const;

  /// Readies `state` for decoding a token at a time. It caches the keys and values.
  void prepare(const Sequences& memory, DecoderState& state) const;
  /// Decodes one token of each row, for x [rows, width].
  Attended<Tensor> step(const Tensor& x, DecoderState& state,
                        AttentionWeights weights = AttentionWeights::none) const;

 private:
  template <class Past, class Memory>
  Attended<Sequences> run(Sequences x, const Past& attend_past, const Memory& attend_memory) const;

  std::string name_;
  MultiheadAttention attend_past_, attend_memory_;
  detail::FeedForward feed_forward_;
  detail::Residual past_branch_, memory_branch_, feed_forward_branch_;
};

/// A stack of decoder layers, which `prepare` and `step` run a token at a time. Parameters:
/// `layers.0`, `layers.1`, ... and with `final_norm`, `norm`.
class TransformerDecoder : Layer {
 public:
  TransformerDecoder(const Scope& scope, Index width, Index heads, Index layers,
                     const TransformerOptions& options = {});

  TransformerResult<Sequences> operator()(const Sequences& x, const Sequences& memory,
                                          AttentionWeights weights = AttentionWeights::none) const;
  TransformerResult<Tensor> operator()(const Tensor& x, const Tensor& memory,
                                       AttentionWeights weights = AttentionWeights::none) const;
  TransformerResult<Sequences> operator()(const Sequences& x, const Sequences& memory,
                                          const DecoderCall& call) const;
  TransformerResult<Tensor> operator()(const Tensor& x, const Tensor& memory,
                                       const DecoderCall& call) const;

  void prepare(const Sequences& memory, DecoderState& state) const;
  TransformerResult<Tensor> step(const Tensor& x, DecoderState& state,
                                 AttentionWeights weights = AttentionWeights::none) const;

 private:
  std::vector<TransformerDecoderLayer> layers_;
  std::optional<detail::AnyNorm> norm_;
};

}  // namespace heed::nn
