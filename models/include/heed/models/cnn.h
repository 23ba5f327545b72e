#pragma once

#include <heed/models/class_scores.h>
#include <heed/nn/conv1d.h>
#include <heed/nn/embedding.h>
#include <heed/nn/multihead_attention.h>

namespace heed::models {

struct CNNOptions {
  Index embedding = 128;
  Index filters = 128;
  Index filter_width = 3;
  double dropout = 0.5;  ///< On the pooled vector.
  /// Self-attention before the pooling; 0 for none.
  Index heads = 0;
  std::optional<Index> window = {};
};

/// Word vectors, one convolution with a ReLU, the maximum over time and a linear layer (Kim 2014).
class CNN {
 public:
  CNN(const nn::Scope& scope, Index vocabulary_size, Index classes, const CNNOptions& options = {});

  ClassScores operator()(const Sequences& tokens, Attention attention = Attention::skip) const {
    return classify(embed(tokens), attention);
  }
  Sequences embed(const Sequences& tokens) const { return embed_(tokens); }
  ClassScores classify(const Sequences& words, Attention attention = Attention::skip) const;

 private:
  nn::Embedding embed_;
  nn::Conv1D convolve_;
  std::optional<nn::MultiheadAttention> attend_;
  nn::Linear out_;
  double dropout_;
};

}  // namespace heed::models
