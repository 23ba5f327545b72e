// What n-grams say of each class, by their Naive-Bayes log-count ratios (Wang and Manning 2012): as
// the logits of a regression, and as evidence for a network to read beside each word.
#pragma once

#include <heed/autograd/shaping.h>
#include <heed/nn/parameters.h>

#include <functional>

#include "models/src/text/head.h"
#include "models/src/text/ngrams/ngram_table.h"

namespace heed::models {

struct NgramSizes {
  Index outputs;
  bool is_softmax;
  Index embedding;
};

struct RegressionOptions {
  double cost;        // Of the loss, against half the squared length of the weights.
  Index least_texts;  // For an n-gram to have a ratio.
  std::uint64_t seed;
  std::vector<Index> groups;  // For each text, the first of those that must share its fold.
  // Then the present ratios have the texts' labels in them, and are of no use to the folds.
  bool has_seen_texts = false;
  std::function<void(Index done, Index total)> on_progress = {};
};

// A text's own label is in the ratios of its n-grams, so a network that trained on those would
// trust them far too much. Each training text gets the ratios of the other folds instead.
struct HeldOutRatios {
  std::vector<Index> fold_of;  // For each text.
  std::vector<Tensor> ratios;  // For each fold: [n-grams, units].
};

// Parameters: `ratios` and `weight` [n-grams, units], `bias` [units], and `evidence` [units, 3,
// embedding], which alone learns by gradient. Two exclusive classes share one unit z, as the logits
// [0, z]; otherwise each class has a unit that tells it from all the rest.
class NgramBranch {
 public:
  NgramBranch(const nn::Scope& scope, std::shared_ptr<const NgramTable> table,
              const NgramSizes& sizes);

  // [batch, classes]
  Tensor logits(const Sequences& tokens) const;
  // What each of `rows` adds to them: [rows, classes].
  Tensor logits_of(const std::vector<Index>& rows) const;
  // [tokens, embedding], from the ratios of the n-grams that end at each token.
  Tensor evidence(const Sequences& tokens) const;
  // For training texts, which are at the positions `examples` of the data that `fit` had.
  Tensor evidence(const Sequences& tokens, const std::vector<Index>& examples,
                  const HeldOutRatios& held_out) const;
  const NgramTable& table() const { return *table_; }

  // The penalty draws the weights towards their present values, and an n-gram that has a ratio
  // keeps it.
  HeldOutRatios fit(const std::vector<TokenIds>& texts, const LinearTargets& targets,
                    const RegressionOptions& options);
  // Takes what it knows of the n-grams that both have. `other` may have fewer classes.
  void inherit(const NgramBranch& other);
  // Leaves only `evidence`, so that `fit` solves the rest afresh.
  void clear_regression();
  // The `count` n-grams that move the logits of `texts` most.
  NgramTable strongest(Index count, const std::vector<TokenIds>& texts) const;

 private:
  std::vector<TokenIds> rows_in(const std::vector<TokenIds>& texts) const;
  Tensor for_classes(const Tensor& units) const {
    return shares_one_unit_ ? pad(units, -1, 1, 0) : units;
  }

  Tensor evidence_from(const Sequences& tokens, const std::vector<Tensor>& ratios_of_text) const;

  std::shared_ptr<const NgramTable> table_;
  bool shares_one_unit_;
  Tensor ratios_, weight_, bias_, evidence_;
};

}  // namespace heed::models
