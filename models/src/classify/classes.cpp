// A classifier's loss, and its answers.
#include "models/src/classify/classes.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/core/creation.h>

#include <cmath>

#include "models/src/pipeline/training.h"

namespace heed::models {

std::vector<Prediction> Classes::predictions(const Tensor& logits) const {
  const Tensor probabilities = multi_label ? sigmoid(logits) : softmax(logits, -1);
  std::vector<Prediction> all(logits.size(0));
  for (Index i = 0; i < std::ssize(all); ++i) {
    const std::vector<double>& row = all[i].probabilities = probabilities[i].to_vector<double>();
    const Index best = std::max_element(row.begin(), row.end()) - row.begin();
    all[i].label = labels[best];
    all[i].probability = row[best];
    for (Index label = 0; label < std::ssize(row); ++label) {
      if (multi_label ? row[label] > threshold(label) : label == best)
        all[i].chosen.push_back(label);
    }
  }
  return all;
}

// Most labels of a set are rare. Starting at their odds spares the steps that would learn only
// that.
Tensor Classes::first_bias(const datasets::TextDataset& train) const {
  if (!multi_label || balance) return {};
  return tensor(mapped(counts, [&](Index count) {
    return std::log(static_cast<float>(count + 1) / static_cast<float>(train.size() - count + 1));
  }));
}

// With one label a text, each class gets the same total weight, and the mean example 1. With
// several, each label's positive examples together weigh as much as its negative ones.
Tensor Classes::loss_weights(const datasets::TextDataset& examples) const {
  if (!balance) return {};
  const Index present = std::ssize(counts) - std::ranges::count(counts, 0);
  return tensor(mapped(counts, [&](Index count) {
    const Index over = multi_label ? examples.size() - count : examples.size();
    const Index under = multi_label ? count : count * present;
    return over == 0 || under == 0 ? 1 : static_cast<float>(over) / static_cast<float>(under);
  }));
}

double Classes::loss_scale(const datasets::TextDataset& examples) const {
  return balance && weights_loss ? max(loss_weights(examples)).item<double>() : 1;
}

optim::BatchResult Classes::loss(const Tensor& logits, const Tensor& truth,
                                 const Tensor& weights) const {
  const auto count = static_cast<double>(logits.size(0));
  const bool adjusts = weights.defined() && !weights_loss;
  // A weighted mean within the batch would undo part of the weighting.
  const Tensor mean =
      multi_label ? binary_cross_entropy_with_logits(logits, truth, {.positive_weights = weights})
      : adjusts
          ? cross_entropy(logits - log(weights), truth)
          : cross_entropy(logits, truth, {.class_weights = weights, .reduction = Reduction::sum}) /
                count;
  const Tensor is_right =
      multi_label ? eq(sum(ne(gt(logits, 0), gt(truth, 0)), -1), 0) : eq(argmax(logits, -1), truth);
  return {mean, count, {{"accuracy", sum(is_right).item<double>() / count}}};
}

LinearTargets Classes::linear_targets(const datasets::TextDataset& examples) const {
  std::vector<double> weights(labels.size(), 1);
  if (balance) weights = loss_weights(examples).to_vector<double>();
  std::vector<Index> strata(examples.size());
  for (Index i = 0; i < examples.size(); ++i)
    strata[i] = examples.labels_of(i).empty() ? 0 : 1 + examples.labels_of(i)[0];
  return {LinearLoss::logistic,
          [this, &examples, weights](Index i, Index label) -> LinearTargets::Target {
            const bool has = std::ranges::binary_search(examples.labels_of(i), label);
            return {has ? 1.0 : -1.0, !multi_label ? weights[examples.labels[i]]
                                      : has        ? weights[label]
                                                   : 1};
          },
          strata};
}

Metadata Classes::identity() const {
  Checksum checksum;
  for (const std::string& label : labels) checksum.add(label);
  return {{identity_keys::labels, checksum.text()},
          {identity_keys::balance, balance ? "on" : "off"},
          {identity_keys::multi_label, multi_label ? "on" : "off"}};
}

std::vector<Metric> Classes::metrics() const {
  const Metric accuracy{.key = "accuracy", .name = "accuracy", .is_share = true};
  if (!balance && !multi_label) return {accuracy};
  return {{"macro_f1", "macro F1", true}, {"micro_f1", "micro F1", true}, accuracy};
}

optim::Metrics Classes::validate(const TextModel& model, const datasets::TextDataset& validation,
                                 const EvaluationOptions& options) const {
  return evaluate_classifier(model, validation, options).all.metrics();
}

std::vector<std::vector<double>> Classes::labels_for(const Tensor& logits) const {
  std::vector<std::vector<double>> all;
  for (const Prediction& prediction : predictions(logits))
    all.emplace_back(prediction.chosen.begin(), prediction.chosen.end());
  return all;
}

std::vector<double> Classes::confidences(const Tensor& logits) const {
  return mapped(predictions(logits), [&](const Prediction& prediction) {
    if (!multi_label) return prediction.probability;
    double least = 1;
    for (Index label = 0; label < outputs(); ++label) {
      const double probability = prediction.probabilities[label];
      least = std::min(least, probability > threshold(label) ? probability : 1 - probability);
    }
    return least;
  });
}

void Classes::add_label(datasets::TextDataset& examples, const std::vector<double>& label) const {
  const std::vector<Index> chosen(label.begin(), label.end());
  multi_label ? examples.label_sets.push_back(chosen) : examples.labels.push_back(chosen[0]);
}

}  // namespace heed::models
