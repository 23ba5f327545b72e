#pragma once

#include <heed/nn/linear.h>

namespace heed::nn {

struct AttentionPoolOptions {
  /// The width of u; 0 means that of the input.
  Index hidden = 0;
  bool bias = true;
};

template <class Weights>
struct Pooled {
  /// [batch, width]; zeros for a sequence of length 0.
  Tensor summary;
  /// [tokens, 1], or [batch, time, 1] for plain input. Each sequence's add up to 1.
  Weights weights;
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

}  // namespace heed::nn
