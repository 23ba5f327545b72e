#pragma once

#include <heed/models/class_scores.h>
#include <heed/nn/attention_pool.h>
#include <heed/nn/conv1d.h>
#include <heed/nn/embedding.h>

namespace heed::models {

struct StructuredAttentionOptions {
  Index embedding = 100;
  /// One for each level.
  std::vector<Index> filters = {128, 96, 64};
  /// How far local attention sees, in its level's own places.
  Index window = 8;
  double dropout = 0.5;  ///< On the joined vector.
  /// Gives two classes a unit each, as labels that may both hold need.
  bool multi_label = false;
};

/// Stacked levels of convolution and max-pooling, each summed up in three ways: the maximum over
/// time, global attention g, and local self-attention whose queries are steered by g.
///
/// Two classes share one sigmoid unit z. Their logits are then [0, z], whose cross-entropy is the
/// binary cross-entropy of z.
class StructuredAttention {
 public:
  StructuredAttention(const nn::Scope& scope, Index vocabulary_size, Index classes,
                      const StructuredAttentionOptions& options = {});

  ClassScores operator()(const Sequences& tokens, Attention attention = Attention::skip) const {
    return classify(embed(tokens), attention);
  }
  Sequences embed(const Sequences& tokens) const { return embed_(tokens); }
  ClassScores classify(const Sequences& words, Attention attention = Attention::skip) const;

 private:
  struct Level {
    nn::Conv1D convolve;
    nn::AttentionPool pool;
    nn::Linear query, steer, key, value;
  };

  nn::Embedding embed_;
  std::vector<Level> levels_;
  bool shares_one_unit_;
  nn::Linear out_;
  Index window_;
  double dropout_;
};

}  // namespace heed::models
