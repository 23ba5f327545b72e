// Fitting a classifier's probabilities and thresholds to held-out rows.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <cmath>

#include "models/src/classify/classes.h"
#include "models/src/pipeline/overlap.h"
#include "models/src/text/held_out.h"

namespace heed::models {
namespace {

// A normal prior on log(scale), so that a few rows that are all right cannot make it infinite.
constexpr double scale_prior_precision = 2;
constexpr double widest_log_scale = 3;
constexpr int scale_bisections = 14;
constexpr double power_step = -0.2, power_prior_precision = 20;
constexpr int power_steps = 4;
constexpr double tolerable_error = 0.03;
// With fewer examples or counter-examples, a label keeps the boundary that training gave it.
constexpr Index examples_for_a_threshold = 5;
constexpr Index suspects_kept = 20;

// [texts, 1]
Tensor spread_of(const Tensor& logits) {
  return max(logits, -1, {.keepdim = true}) - mean(logits, -1, {.keepdim = true}) + 1e-6;
}

// Temperature scaling (Guo et al. 2017).
double best_scale(const Tensor& logits, const Tensor& labels) {
  const auto of_truth = sum(gather(logits, 1, unsqueeze(labels, 1))).item<double>();
  double low = -widest_log_scale, high = widest_log_scale;
  for (int step = 0; step < scale_bisections; ++step) {
    const double middle = (low + high) / 2, scale = std::exp(middle);
    const auto expected = sum(softmax(logits * scale, -1) * logits).item<double>();
    (scale * (expected - of_truth) + scale_prior_precision * middle > 0 ? high : low) = middle;
  }
  return std::exp((low + high) / 2);
}

// Among many noisy classes, one temperature leaves the texts with widely spread logits too sure and
// the others not sure enough. So the spread gets a power, for as long as that lowers the loss.
// Neither changes a text's likeliest label.
Calibration with_power_of_spread(const Tensor& logits, const Tensor& labels) {
  const Tensor spread = spread_of(logits);
  const auto typical = mean(spread).item<double>();
  Calibration best;
  double least = INFINITY;
  for (int step = 0; step <= power_steps; ++step) {
    const double power = step * power_step;
    const Tensor adjusted = logits * pow(spread / typical, power);
    const double scale = best_scale(adjusted, labels);
    const double loss =
        cross_entropy(adjusted * scale, labels, {.reduction = Reduction::sum}).item<double>() +
        power_prior_precision * power * power / 2;
    if (loss >= least) break;
    least = loss;
    best = {.scale = scale / std::pow(typical, power), .power = power};
  }
  return best;
}

// Platt scaling, with one slope for all labels, and then each label's best threshold for F1.
Calibration for_label_sets(const Classes& classes, const Tensor& logits,
                           const datasets::TextDataset& examples) {
  const sparse::Targets targets = sparse_targets(classes, examples);
  const std::vector<Index> rows = first_positions(examples.size());
  const std::vector<sparse::Scores> scores{logits.to_vector<float>()};
  const sparse::Blend blend = fit_blend(scores, targets, rows, 1);
  if (blend.weights[0] <= 0) return {};  // The rows say nothing for the model.
  const std::vector<float> thresholds = fit_thresholds(blend.apply(scores), targets, rows);
  Calibration fitted{blend.weights[0], blend.intercepts, {thresholds.begin(), thresholds.end()}};
  const std::vector<Index> counts = class_counts(examples);
  for (std::size_t label = 0; label < counts.size(); ++label) {
    if (std::min(counts[label], examples.size() - counts[label]) >= examples_for_a_threshold)
      continue;
    fitted.shifts[label] = 0;
    fitted.thresholds[label] = 0.5;
  }
  return fitted;
}

}  // namespace

Tensor Classes::calibrated(const Tensor& logits) const {
  Tensor scaled = logits * calibration.scale;
  if (calibration.power != 0) scaled = scaled * pow(spread_of(logits), calibration.power);
  if (calibration.shifts.empty()) return scaled;
  return scaled + cast(tensor<double>(calibration.shifts), logits.dtype());
}

Lines Classes::publish_output(PublishedBert& published) const {
  published.labels = labels;
  published.multi_label = multi_label;
  NamedTensors& layer = published.head_weights;
  layer[output_weight] = layer.at(output_weight) * calibration.scale;
  layer[output_bias] = calibrated(layer.at(output_bias));
  if (calibration.thresholds.empty()) return {};
  return {
      "The probabilities are the same, but transformers has no thresholds for them. heed's are "
      "under calibration in the original's config.json"};
}

HeldOutFit Classes::calibrated_on(const Tensor& logits, const datasets::TextDataset& examples,
                                  bool stays_linear) const {
  check_sound(logits);
  auto head = std::make_shared<Classes>(*this);
  head->calibration = multi_label ? for_label_sets(*this, logits, examples)
                                  : Calibration{best_scale(logits, tensor(examples.labels))};
  Evaluation scores = evaluate_logits(*head, logits, examples, suspects_kept);
  // The spread also tells texts that belong to no class, so it is left alone unless that fails.
  if (!stays_linear && !multi_label && outputs() > 2 &&
      scores.calibration_error > tolerable_error) {
    head->calibration = with_power_of_spread(logits, tensor(examples.labels));
    scores = evaluate_logits(*head, logits, examples, suspects_kept);
  }
  return {head, scores.metrics(), probably_mislabelled(scores, examples)};
}

}  // namespace heed::models
