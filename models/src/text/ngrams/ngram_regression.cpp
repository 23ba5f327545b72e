#include "models/src/text/ngrams/ngram_regression.h"

#include <cmath>
#include <utility>

namespace heed::models {
namespace {

constexpr int regression_passes = 12;
constexpr int most_newton_steps = 50;

// The dual variable is cost * sigmoid(-margin) at the optimum, and moving it moves the margin too.
// In terms of its own logit t, that is one rising equation: Newton's method, within a bracket.
double best_dual(const RegressionExample& example, double margin) {
  const double length = example.squared_length;
  double high = length * example.dual - margin, low = high - length * example.cost;
  double t = -margin, dual = 0;
  for (int step = 0; step < most_newton_steps; ++step) {
    dual = example.cost / (1 + std::exp(-t));
    const double excess = t + margin + length * (dual - example.dual);
    if (std::abs(excess) < 1e-6) break;
    (excess > 0 ? high : low) = t;
    const double move = excess / (1 + length * dual * (1 - dual / example.cost));
    t = std::abs(move) < (high - low) / 2 ? t - move : (low + high) / 2;
  }
  return dual;
}

// Moves the example's dual variable to its optimum, and returns the multiple of its features by
// which that moves the weights.
double dual_step(RegressionExample& example, LinearLoss loss, double logit) {
  if (loss == LinearLoss::logistic) {
    const double dual = best_dual(example, example.target * logit);
    return example.target * (dual - std::exchange(example.dual, dual));
  }
  const double step = (example.target - logit - example.dual / example.cost) /
                      (example.squared_length + 1 / example.cost);
  example.dual += step;
  return step;
}

}  // namespace

std::vector<float> log_count_ratios(const std::vector<RegressionExample>& examples, Index ngrams,
                                    Index least_texts) {
  std::vector<Index> in_class(ngrams), in_rest(ngrams);
  for (const RegressionExample& example : examples) {
    for (const std::int32_t row : *example.rows) ++(example.target > 0 ? in_class : in_rest)[row];
  }
  std::vector<Index> counted;
  double class_total = 0, rest_total = 0;
  for (Index row = 0; row < ngrams; ++row) {
    if (in_class[row] + in_rest[row] < least_texts) continue;
    counted.push_back(row);
    class_total += ++in_class[row];
    rest_total += ++in_rest[row];
  }
  std::vector<float> ratios(ngrams);
  for (const Index row : counted)
    ratios[row] = std::log((in_class[row] / class_total) / (in_rest[row] / rest_total));
  return ratios;
}

// Coordinate descent on the dual (Yu, Huang and Lin 2011), which has no rate to choose.
void fit_regression(std::vector<RegressionExample> examples, LinearLoss loss,
                    const std::vector<float>& ratios, std::vector<float>& weights, float& bias,
                    Generator random) {
  for (RegressionExample& example : examples) {
    for (const std::int32_t row : *example.rows)
      example.squared_length += ratios[row] * ratios[row];
  }
  for (int pass = 0; pass < regression_passes; ++pass) {
    random.shuffle(examples);
    for (RegressionExample& example : examples) {
      double logit = bias;
      for (const std::int32_t row : *example.rows) logit += weights[row];
      const auto step = static_cast<float>(dual_step(example, loss, logit));
      for (const std::int32_t row : *example.rows) weights[row] += step * ratios[row] * ratios[row];
      bias += step;
    }
  }
}

}  // namespace heed::models
