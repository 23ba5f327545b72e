// The arithmetic of one output, such as a class against the rest, over texts as the rows of their
// n-grams.
#pragma once

#include <heed/core/random.h>

#include "models/src/text/head.h"
#include "models/src/text/ngrams/ngram_table.h"

namespace heed::models {

struct RegressionExample {
  const TokenIds* rows;
  double target;              // Above 0 for the class, and below for the rest.
  double cost;                // Of its loss, against half the squared length of the weights.
  double squared_length = 1;  // Of its features, the bias's among them.
  double dual = 0;
};

// Each n-gram's Naive-Bayes log-count ratio, with one occurrence added on each side; or 0, if it
// is in under `least_texts` examples.
std::vector<float> log_count_ratios(const std::vector<RegressionExample>& examples, Index ngrams,
                                    Index least_texts);

// Logistic or ridge regression on features that are the `ratios`, which are folded into the
// weights. The penalty draws those towards their present values.
void fit_regression(std::vector<RegressionExample> examples, LinearLoss loss,
                    const std::vector<float>& ratios, std::vector<float>& weights, float& bias,
                    Generator random);

}  // namespace heed::models
