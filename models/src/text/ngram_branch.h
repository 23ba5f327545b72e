// Logistic regression on which n-grams a text has, each scaled by its Naive-Bayes log-count ratio
// (Wang and Manning 2012). The ratios are folded into the weights.
#pragma once

#include <heed/datasets/text_dataset.h>
#include <heed/nn/parameters.h>

#include "models/src/text/ngram_table.h"

namespace heed::models {

struct RegressionOptions {
  double cost;  // Of the loss, against half the squared length of the weights.
  std::uint64_t seed;
  Tensor class_weights;  // As for the network's loss, or undefined.
};

// Parameters: `weight` [n-grams, units] and `bias` [units]. Two exclusive classes share one unit z,
// as the logits [0, z]; otherwise each class has a unit that tells it from all the rest.
class NgramBranch {
 public:
  NgramBranch(const nn::Scope& scope, std::shared_ptr<const NgramTable> table, Index classes,
              bool multi_label);

  // [batch, classes]
  Tensor logits(const Sequences& tokens) const;
  // What each of `rows` adds to them: [rows, classes].
  Tensor logits_of(const std::vector<Index>& rows) const;
  const NgramTable& table() const { return *table_; }

  // The penalty draws the weights towards their present values. `data` has the texts' labels.
  void fit(const std::vector<TokenIds>& texts, const datasets::TextDataset& data,
           const RegressionOptions& options);
  // Takes the weights of the n-grams that both have. `other` may have fewer classes.
  void inherit(const NgramBranch& other);
  // The `count` n-grams that move the logits of `texts` most.
  NgramTable strongest(Index count, const std::vector<TokenIds>& texts) const;

 private:
  std::vector<TokenIds> rows_in(const std::vector<TokenIds>& texts) const;
  Tensor for_classes(const Tensor& units) const;

  std::shared_ptr<const NgramTable> table_;
  bool shares_one_unit_;
  bool multi_label_;
  Tensor weight_, bias_;
};

}  // namespace heed::models
