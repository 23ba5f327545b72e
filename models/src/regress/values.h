// The head of a regressor: one output z, which stands for mean + scale * z. That is the value or,
// for skewed data, log(value + shift).
#pragma once

#include <heed/models/text_regressor.h>

#include "models/src/text/text_model.h"

namespace heed::models {

struct Values final : TextHead {
  Values(double its_mean, double its_scale) : mean(its_mean), scale(its_scale) {}
  static const Values& of(const TextHead& head) { return static_cast<const Values&>(head); }
  // The weights of an `earlier` model go with its mean and scale, so those stay.
  static std::shared_ptr<const TextHead> for_training(const datasets::TextDataset& train,
                                                      const TextHead* earlier,
                                                      bool may_take_logs = true);
  static std::shared_ptr<Values> from_json(const Json& config);

  // From outputs [texts, 1].
  std::vector<double> values(const Tensor& outputs) const;
  // The output that stands for a value.
  double standardised(double value) const;
  double mean_value() const { return logarithm ? logarithm->mean_value : mean; }

  Index outputs() const override { return 1; }
  double output_scale() const override { return scale; }
  Json json() const override;
  std::vector<Index> outputs_kept(const TextHead&, TrainingPlan&) const override { return {0}; }
  NamedTensors published_output(const PublishedBert& published, TrainingPlan& plan) const override;
  Lines publish_output(PublishedBert& published) const override;
  std::shared_ptr<const TextHead> for_fine_tuning(
      const datasets::TextDataset& train) const override {
    return for_training(train, this);
  }
  double loss_scale(const datasets::TextDataset& examples) const override;
  optim::BatchResult loss(const Tensor& outputs, const Tensor& truth,
                          const Tensor& weights) const override;
  LinearTargets linear_targets(const datasets::TextDataset& examples) const override;
  std::vector<Metric> metrics() const override;
  // A few of the largest values would decide the RMSE of skewed data.
  Metric deciding_metric() const override { return metrics()[logarithm ? 2 : 3]; }
  void check_validation(const datasets::TextDataset& validation) const override;
  optim::Metrics validate(const TextModel& model, const datasets::TextDataset& validation,
                          const EvaluationOptions& options) const override;
  HeldOutFit calibrated_on(const Tensor& outputs, const datasets::TextDataset& examples,
                           bool stays_linear) const override;
  std::vector<std::vector<double>> labels_for(const Tensor& outputs) const override;
  void add_label(datasets::TextDataset& examples, const std::vector<double>& label) const override {
    examples.values.push_back(label[0]);
  }

  double mean, scale;
  struct Logarithm {
    double shift;
    double lowest, highest, mean_value;  // Of the training values.
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Logarithm, shift, lowest, highest, mean_value)
  };
  std::optional<Logarithm> logarithm;
};

// Outputs that are not finite give a loss that is not. Only `record` can give an overlap.
TestScores<RegressionEvaluation> evaluate_regressor(const TextModel& model,
                                                    const datasets::TextDataset& data,
                                                    const EvaluationOptions& options,
                                                    const datasets::RowRecord* record = nullptr);

}  // namespace heed::models
