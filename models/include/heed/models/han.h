#pragma once

#include <heed/datasets/documents.h>
#include <heed/models/class_scores.h>
#include <heed/nn/attention_pool.h>
#include <heed/nn/embedding.h>
#include <heed/nn/gru.h>

namespace heed::models {

struct HANOptions {
  Index embedding = 200;
  Index hidden = 50;     ///< Each way, at both levels.
  double dropout = 0.5;  ///< On the document's vector.
};

/// The hierarchical attention network (Yang et al. 2016): a BiGRU and context attention make each
/// sentence a vector, and another pair does the same for the document. Its attention maps are
/// "sentences", and "words": each word's weight in its sentence, times that sentence's.
class HAN {
 public:
  HAN(const nn::Scope& scope, Index vocabulary_size, Index classes, const HANOptions& options = {});

  ClassScores operator()(const datasets::Documents& tokens,
                         Attention attention = Attention::skip) const {
    return classify(tokens.with_values(embed(tokens.sentences).values()), attention);
  }
  Sequences embed(const Sequences& tokens) const { return embed_(tokens); }
  ClassScores classify(const datasets::Documents& words,
                       Attention attention = Attention::skip) const;

 private:
  nn::Embedding embed_;
  nn::GRU word_rnn_, sentence_rnn_;
  nn::AttentionPool word_pool_, sentence_pool_;
  nn::Linear out_;
  double dropout_;
};

}  // namespace heed::models
