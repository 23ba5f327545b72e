// The head of a classifier: one logit for each class.
#pragma once

#include <heed/models/text_classifier.h>

#include "models/src/text/text_model.h"

namespace heed::models {

// A text's logits z become scale * spread^power * z + shifts, where spread = max(z) - mean(z). The
// two lists are only for sets of labels.
struct Calibration {
  double scale = 1;
  std::vector<double> shifts = {}, thresholds = {};
  double power = 0;
};

struct Classes final : TextHead {
  static const Classes& of(const TextHead& head) { return static_cast<const Classes&>(head); }
  static const Classes& of(const Model& model) { return of(*TextModel::of(model).head); }
  static std::shared_ptr<Classes> from_json(const Json& config);
  static std::shared_ptr<Classes> from_published(const PublishedBert& published);
  // Those of `earlier` come first. `may_forget` allows data that lacks some of them.
  static std::shared_ptr<Classes> for_training(const datasets::TextDataset& train,
                                               const Classes* earlier, const TrainOptions& options,
                                               bool may_forget);

  double threshold(Index label) const {
    return calibration.thresholds.empty() ? 0.5 : calibration.thresholds[label];
  }
  // From calibrated logits [texts, classes]. They need not be finite.
  std::vector<Prediction> predictions(const Tensor& logits) const;

  Index outputs() const override { return std::ssize(labels); }
  bool is_softmax() const override { return !multi_label; }
  Json json() const override;
  std::vector<Index> outputs_kept(const TextHead& earlier, TrainingPlan& plan) const override;
  Tensor first_bias(const datasets::TextDataset& train) const override;
  NamedTensors published_output(const PublishedBert& published, TrainingPlan& plan) const override;
  Lines publish_output(PublishedBert& published) const override;
  std::shared_ptr<const TextHead> for_fine_tuning(
      const datasets::TextDataset& train) const override;
  std::optional<datasets::TextDataset> renumbered(const datasets::TextDataset& data) const override;
  Tensor loss_weights(const datasets::TextDataset& examples) const override;
  double loss_scale(const datasets::TextDataset& examples) const override;
  optim::BatchResult loss(const Tensor& logits, const Tensor& truth,
                          const Tensor& weights) const override;
  LinearTargets linear_targets(const datasets::TextDataset& examples) const override;
  Metadata identity() const override;
  std::vector<Metric> metrics() const override;
  Metric deciding_metric() const override { return metrics()[multi_label && !balance ? 1 : 0]; }
  void check_validation(const datasets::TextDataset& validation) const override;
  optim::Metrics validate(const TextModel& model, const datasets::TextDataset& validation,
                          const EvaluationOptions& options) const override;
  HeldOutFit calibrated_on(const Tensor& logits, const datasets::TextDataset& examples,
                           bool stays_linear) const override;
  Tensor calibrated(const Tensor& logits) const override;
  std::vector<std::vector<double>> labels_for(const Tensor& logits) const override;
  std::vector<double> confidences(const Tensor& logits) const override;
  void add_label(datasets::TextDataset& examples, const std::vector<double>& label) const override;

  std::vector<std::string> labels;
  std::vector<Index> counts;  // Of each label's training examples. Empty from release 1.0.
  bool multi_label = false;
  bool balance = false;  // As in TrainOptions.
  // Whether `balance` weights the loss. Otherwise it adjusts the logits (Menon et al. 2021), since
  // gradient clipping cuts back a rare row's weight.
  bool weights_loss = false;
  Calibration calibration;
};

// For each class of `data`, the position of that name, in any spelling, in `labels`. Names that are
// missing from it are added if they have examples, and are otherwise -1.
std::vector<Index> match_labels(const datasets::TextDataset& data,
                                std::vector<std::string>& labels);

// For each of `ours`, its position among `theirs`; or nothing, unless they pair off. A label
// matches by its name in any case, by the start of that name, or by the position's number,
// alone or as transformers spells it.
std::vector<Index> paired_labels(const Lines& ours, const Lines& theirs);
// As in "'neg' is its 'NEGATIVE', 'pos' is its 'POSITIVE'".
std::string pairing_in_words(const Lines& ours, const Lines& theirs);

// Logits that are not finite give a loss that is not. Only `record` can give an overlap.
TestScores<Evaluation> evaluate_classifier(const TextModel& model,
                                           const datasets::TextDataset& data,
                                           const EvaluationOptions& options,
                                           const datasets::RowRecord* record = nullptr);

// From a network's own logits for `examples`, which are numbered as by `classes`.
Evaluation evaluate_logits(const Classes& classes, const Tensor& logits,
                           const datasets::TextDataset& examples, Index mistakes);

// Those of the mistakes of which the model is sure. `data` is what was scored.
std::vector<SuspectRow> probably_mislabelled(const Evaluation& scores,
                                             const datasets::TextDataset& data);

}  // namespace heed::models
