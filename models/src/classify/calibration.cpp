// Fitting a classifier's probabilities and thresholds to held-out rows.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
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
// With fewer examples or counter-examples, a label keeps the boundary that training gave it.
constexpr Index examples_for_a_threshold = 5;
constexpr Index suspects_kept = 20;

// Temperature scaling (Guo et al. 2017), which changes no text's likeliest label.
double best_scale(const Tensor& logits, const std::vector<Index>& labels) {
  const auto of_truth = sum(gather(logits, 1, unsqueeze(tensor(labels), 1))).item<double>();
  double low = -widest_log_scale, high = widest_log_scale;
  for (int step = 0; step < scale_bisections; ++step) {
    const double middle = (low + high) / 2, scale = std::exp(middle);
    const auto expected = sum(softmax(logits * scale, -1) * logits).item<double>();
    (scale * (expected - of_truth) + scale_prior_precision * middle > 0 ? high : low) = middle;
  }
  return std::exp((low + high) / 2);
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
  const Tensor scaled = logits * calibration.scale;
  if (calibration.shifts.empty()) return scaled;
  return scaled + cast(tensor<double>(calibration.shifts), logits.dtype());
}

HeldOutFit Classes::calibrated_on(const Tensor& logits,
                                  const datasets::TextDataset& examples) const {
  check_sound(logits);
  auto head = std::make_shared<Classes>(*this);
  head->calibration = multi_label ? for_label_sets(*this, logits, examples)
                                  : Calibration{best_scale(logits, examples.labels)};
  const Evaluation scores = evaluate_logits(*head, logits, examples, suspects_kept);
  return {head, scores.metrics(), probably_mislabelled(scores, examples)};
}

}  // namespace heed::models
