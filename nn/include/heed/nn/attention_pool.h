// Attention pooling: layers that sum each sequence h into one vector, with learned weights.
#pragma once

#include <heed/nn/linear.h>

namespace heed::nn {

struct AttentionPoolOptions {
  /// The width of u; 0 means that of the input.
  Index hidden = 0;
  bool bias = true;
};

/// What a pooling layer returns.
template <class PerToken>
struct Pooled {
  /// [batch, width]; zeros for a sequence of length 0.
  Tensor summary;
  /// [tokens, 1], or [batch, time, 1] for plain input. Each sequence's add up to 1.
  PerToken weights;
};

/// Context attention (Yang et al. 2016): a = softmax(u . tanh(W h + b)), and the result is sum a h.
/// Parameters: `project.weight`, `project.bias` and u as `context.weight` [1, hidden].
class AttentionPool : Layer {
 public:
  AttentionPool(const Scope& scope, Index width, const AttentionPoolOptions& options = {});

  Pooled<Sequences> operator()(const Sequences& states) const;
  Pooled<Tensor> operator()(const Tensor& states) const;

 private:
  Linear project_;
  Tensor context_;
};

/// Gated attention (Ilse et al. 2018): the score is u . (tanh(V h) * sigmoid(U h)).
/// Parameters: V as `project`, U as `gate`, and u as `context.weight` [1, hidden].
class GatedAttentionPool : Layer {
 public:
  GatedAttentionPool(const Scope& scope, Index width, const AttentionPoolOptions& options = {});

  Pooled<Sequences> operator()(const Sequences& states) const;
  Pooled<Tensor> operator()(const Tensor& states) const;

 private:
  Linear project_, gate_;
  Tensor context_;
};

struct MultiHopAttentionPoolOptions {
  /// The width of W1's result; 0 means that of the input.
  Index hidden = 0;
};

/// Several attentions at once (Lin et al. 2017): `A = softmax(W2 tanh(W1 H^T))`, and the result is
/// `A H`. The summary is [batch, hops * width] and the weights [tokens, hops]. Add hop_penalty() to
/// the loss to keep the hops apart. Parameters: W1 as `project.weight`, and W2 as `context.weight`
/// [hops, hidden].
class MultiHopAttentionPool : Layer {
 public:
  MultiHopAttentionPool(const Scope& scope, Index width, Index hops,
                        const MultiHopAttentionPoolOptions& options = {});

  Pooled<Sequences> operator()(const Sequences& states) const;
  Pooled<Tensor> operator()(const Tensor& states) const;

 private:
  Linear project_;
  Tensor context_;
};

/// Added to a loss, this keeps the hops apart: the squared Frobenius norm of A A^T - I, as a mean
/// over the batch. A sequence of length 0 counts as 0.
Tensor hop_penalty(const Sequences& weights);
Tensor hop_penalty(const Tensor& weights);

/// Structured attention (Kim et al. 2017), which can favour whole phrases: a chain of binary
/// choices with the scores h . q and a table for neighbours. The weights are its marginals, scaled
/// to add up to 2. Parameters: q as `context.weight` [1, width], and `transitions` [2, 2].
class ChainAttentionPool : Layer {
 public:
  ChainAttentionPool(const Scope& scope, Index width);

  Pooled<Sequences> operator()(const Sequences& states) const;
  Pooled<Tensor> operator()(const Tensor& states) const;

 private:
  Tensor context_, transitions_;
};

}  // namespace heed::nn
