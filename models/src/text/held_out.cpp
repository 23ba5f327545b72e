#include "models/src/text/held_out.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "models/src/pipeline/training.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

// Rows times outputs: 80 MB.
constexpr Index most_calibration_scores = 10'000'000;

}  // namespace

sparse::Targets sparse_targets(const TextHead& head, const datasets::TextDataset& examples) {
  const LinearTargets linear = head.linear_targets(examples);
  sparse::Targets targets{linear.loss == LinearLoss::squared ? sparse::Objective::regression
                          : head.is_softmax()                ? sparse::Objective::single_label
                                                             : sparse::Objective::multi_label};
  if (!targets.is_regression()) targets.classes = head.outputs();
  for (Index i = 0; i < examples.size(); ++i) {
    if (targets.is_regression()) {
      targets.values.push_back(static_cast<float>(linear.at(i, 0).value));
    } else {
      targets.labels.emplace_back(examples.labels_of(i).begin(), examples.labels_of(i).end());
    }
  }
  return targets;
}

Tensor as_units(const TextHead& head, const Tensor& outputs) {
  return shares_one_unit(head) ? slice(outputs, 1, 1, 2) - slice(outputs, 1, 0, 1) : outputs;
}

Tensor as_outputs(const TextHead& head, const Tensor& units) {
  return shares_one_unit(head) ? pad(units, -1, 1, 0) : units;
}

void append_known(const TextHead& head, const datasets::TextDataset& data,
                  datasets::TextDataset& examples) {
  if (data.empty()) return;
  const std::optional<datasets::TextDataset> copy = head.renumbered(data);
  const datasets::TextDataset& rows = copy ? *copy : data;
  for (Index i = 0; i < rows.size(); ++i) {
    std::vector<double> label;
    if (rows.has_values()) label.push_back(rows.values[i]);
    for (const Index one : rows.labels_of(i)) {
      if (one < head.outputs()) label.push_back(static_cast<double>(one));
    }
    if (label.empty() && head.is_softmax()) continue;
    examples.texts.push_back(rows.texts[i]);
    if (rows.has_pairs()) examples.pairs.push_back(rows.pairs[i]);
    head.add_label(examples, label);
  }
}

Tensor outputs_for(const TextModel& model, const datasets::TextDataset& examples,
                   const TrainOptions& options) {
  const auto all = model.score_all<double>(
      examples, {.on_progress = interrupt_poll(options), .across_ranks = true},
      [](const ScoredTexts& scored) { return scored.outputs.to_vector<double>(); });
  return reshape(tensor<double>(all), {examples.size(), -1});
}

void calibrate(TextModel& model, const datasets::TextDataset& validation,
               const TrainOptions& options) {
  const TextHead& head = *model.head;
  auto examples = head.renumbered({}).value_or(datasets::TextDataset());
  append_known(head, validation, examples);
  if (examples.empty()) return;
  examples = sample(std::move(examples), most_calibration_scores / head.outputs(), options.seed);
  HeldOutFit fit = head.calibrated_on(outputs_for(model, examples, options), examples,
                                      model.architecture().can_export());
  model.report.mislabelled = std::move(fit.mislabelled);
  model.head = fit.head;
}

}  // namespace heed::models
