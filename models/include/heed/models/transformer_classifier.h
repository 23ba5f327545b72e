#pragma once

#include <heed/models/class_scores.h>
#include <heed/models/pooling.h>
#include <heed/nn/embedding.h>
#include <heed/nn/positions.h>
#include <heed/nn/transformer.h>

namespace heed::models {

struct TransformerClassifierOptions {
  Index embedding = 128;
  Index heads = 4;
  Index layers = 3;
  nn::TransformerOptions encoder = {
      .feed_forward = 512, .dropout = 0, .norm_first = true, .final_norm = true};
  /// How many positions to learn; 0 for sinusoidal ones, which have no limit.
  Index learned_positions = 0;
  PoolingOptions pooling = {.kind = Pool::mean};
  double dropout = 0.1;  ///< On the pooled vector.
};

/// Word vectors times the square root of their width, positions, a Transformer encoder, pooling and
/// a linear layer.
class TransformerClassifier {
 public:
  TransformerClassifier(const nn::Scope& scope, Index vocabulary_size, Index classes,
                        const TransformerClassifierOptions& options = {});

  ClassScores operator()(const Sequences& tokens, Attention attention = Attention::skip) const {
    return classify(embed(tokens), attention);
  }
  Sequences embed(const Sequences& tokens) const { return embed_(tokens); }
  ClassScores classify(const Sequences& words, Attention attention = Attention::skip) const;

 private:
  nn::Embedding embed_;
  std::variant<nn::SinusoidalPositions, nn::LearnedPositions> positions_;
  nn::TransformerEncoder encoder_;
  Pooling pool_;
  nn::Linear out_;
  double dropout_;
};

}  // namespace heed::models
