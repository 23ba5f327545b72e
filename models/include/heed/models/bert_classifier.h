#pragma once

#include <heed/models/bert.h>
#include <heed/models/class_scores.h>
#include <heed/models/pooling.h>

namespace heed::models {

struct BertClassifierOptions {
  BertOptions encoder = {};
  /// Of [CLS] and [SEP]. The defaults are those of BERT's English vocabularies.
  Index start_id = 101;
  Index end_id = 102;
  PoolingOptions pooling = {.kind = Pool::mean};
  BertDense dense = BertDense::none;
  double dropout = 0.1;  ///< Before the output layer.
  /// Between the two texts of a pair. RoBERTa has two.
  std::vector<Index> separator_ids = {102};
};

/// A Bert, pooling, any dense layer and a linear one. It puts [CLS] and [SEP] round each text
/// itself, and leaves them out of its attention maps, each of which is the mean of a layer's heads.
class BertClassifier {
 public:
  BertClassifier(const nn::Scope& scope, Index classes, const BertClassifierOptions& options = {});

  ClassScores operator()(const Sequences& tokens, Attention attention = Attention::skip) const {
    return classify(embed(tokens), attention);
  }
  Sequences embed(const Sequences& tokens) const { return bert_.embed(tokens); }
  ClassScores classify(const Sequences& words, Attention attention = Attention::skip) const;
  /// For pairs of texts: `words` has each pair's first text and then its second. The second has
  /// token type 1, if the encoder has types.
  ClassScores classify_pairs(const Sequences& words, Attention attention = Attention::skip) const;

 private:
  ClassScores classify_joined(const Sequences& words, Index texts_each, Attention attention) const;

  Bert bert_;
  Pooling pool_;
  std::optional<nn::Linear> dense_;
  nn::Linear out_;
  BertClassifierOptions options_;
};

}  // namespace heed::models
