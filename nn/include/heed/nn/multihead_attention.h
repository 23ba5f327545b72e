#pragma once

#include <heed/autograd/attention.h>
#include <heed/nn/linear.h>

namespace heed::nn {

struct MultiheadAttentionOptions {
  /// The width of the tokens that come in; 0 means that of the result.
  Index input_width = 0;
  /// See AttentionOptions for these three.
  bool causal = false;
  std::optional<Index> window = {};
  double dropout = 0;
  bool bias = true;
  /// Without it, the result is the heads' own outputs side by side. One head needs no mixing.
  bool project_output = true;
  /// 0 means the width over the heads. With another, only `out_proj` brings the result to the
  /// width.
  Index head_width = 0;
};

struct KeysAndValues {
  Sequences keys;
  Sequences values;
};

/// Scaled dot-product attention with learned queries, keys and values (Vaswani et al. 2017).
/// Parameters, as in PyTorch: `in_proj_weight` [3 * width, input width], `in_proj_bias`, and
/// `out_proj`.
///
///     const nn::MultiheadAttention attend(scope, 128, 4, {.window = 8});
///     const auto [outputs, weights] = attend(x, AttentionWeights::all);
class MultiheadAttention : Layer {
 public:
  MultiheadAttention(const Scope& scope, Index width, Index heads,
                     const MultiheadAttentionOptions& options = {});

  /// From a sequence to itself.
  Attended<Sequences> operator()(const Sequences& x,
                                 AttentionWeights weights = AttentionWeights::none) const;
  Attended<Tensor> operator()(const Tensor& x,
                              AttentionWeights weights = AttentionWeights::none) const;
  /// From each sequence of `x` to the same sequence of `memory`.
  Attended<Sequences> operator()(const Sequences& x, const Sequences& memory,
                                 AttentionWeights weights = AttentionWeights::none) const;
  Attended<Tensor> operator()(const Tensor& x, const Tensor& memory,
                              AttentionWeights weights = AttentionWeights::none) const;

  /// The same in two parts, for a memory that is read many times.
  KeysAndValues prepare(const Sequences& memory) const;
  Attended<Sequences> operator()(const Sequences& x, const KeysAndValues& memory,
                                 AttentionWeights weights = AttentionWeights::none) const;

 private:
  // Part 0 gives the queries, 1 the keys and 2 the values.
  Sequences project(const Sequences& x, Index part) const;

  std::vector<Linear> in_;
  std::optional<Linear> out_;
  AttentionOptions options_;
};

}  // namespace heed::nn
