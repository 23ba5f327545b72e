#pragma once

#include <heed/nn/attention_pool.h>
#include <heed/nn/embedding.h>
#include <heed/nn/gru.h>

namespace heed::models {

struct ClassScores {
  Tensor logits;        ///< [batch, classes]
  Sequences attention;  ///< [tokens, heads]
};

struct BiGRUAttentionOptions {
  Index embedding = 300;
  Index hidden = 128;  ///< Each way.
  Index layers = 2;
  double dropout = 0.5;  ///< On the pooled vector.
};

/// Word vectors, bidirectional GRU layers, context attention and a linear layer.
class BiGRUAttention {
 public:
  BiGRUAttention(const nn::Scope& scope, Index vocabulary_size, Index classes,
                 const BiGRUAttentionOptions& options = {});

  ClassScores operator()(const Sequences& tokens) const { return classify(embed(tokens)); }
  Sequences embed(const Sequences& tokens) const { return embed_(tokens); }
  ClassScores classify(const Sequences& words) const;

 private:
  nn::Embedding embed_;
  nn::GRU rnn_;
  nn::AttentionPool pool_;
  nn::Linear out_;
  double dropout_;
};

}  // namespace heed::models
