// What a text model's outputs mean. It is all that training, explaining and pruning need to know of
// a task whose examples are single texts.
#pragma once

#include <heed/models/bert.h>
#include <heed/models/evaluation.h>
#include <heed/models/train_options.h>

#include "models/src/store/model_files.h"

namespace heed::models {

class TextModel;

enum class LinearLoss { logistic, squared };

// The training data as a linear model sees it, which is one output at a time.
struct LinearTargets {
  struct Target {
    double value;  // For the logistic loss, 1 or -1.
    double weight;
  };

  LinearLoss loss;
  std::function<Target(Index example, Index output)> at;
  std::vector<Index> strata;  // For each example, a small number. Folds keep their shares.
};

class TextHead;

// What a model's outputs for held-out rows say of it.
struct HeldOutFit {
  std::shared_ptr<const TextHead> head;  // Calibrated on them.
  optim::Metrics metrics;
  std::vector<SuspectRow> mislabelled;
};

class TextHead {
 public:
  virtual ~TextHead() = default;

  virtual Index outputs() const = 0;
  // Whether the outputs compete, so that only their differences count.
  virtual bool is_softmax() const { return false; }
  // What a change of 1 in an output is worth to a user.
  virtual double output_scale() const { return 1; }
  // Its fields of config.json.
  virtual Json json() const = 0;

  // The positions, among the outputs of a model of the same task, of this head's first outputs.
  virtual std::vector<Index> outputs_kept(const TextHead& earlier, TrainingPlan& plan) const = 0;
  // [outputs] for a new network, or undefined to leave it random.
  virtual Tensor first_bias(const datasets::TextDataset& /*train*/) const { return {}; }
  // The published model's output layer as this head's, or nothing if it does another job.
  virtual NamedTensors published_output(const PublishedBert& published,
                                        TrainingPlan& plan) const = 0;
  // The reverse: gives `published` this head's labels, and folds any calibration into its output
  // layer. Returns notes on what it has no place for.
  virtual std::vector<std::string> publish_output(PublishedBert& published) const = 0;
  // The same outputs, for more training on `train`. It is an error if that does not suit them.
  virtual std::shared_ptr<const TextHead> for_fine_tuning(
      const datasets::TextDataset& train) const = 0;

  // A copy of `data` with the labels as this head numbers them, unless they are so already. The
  // `examples` below have been through it.
  virtual std::optional<datasets::TextDataset> renumbered(
      const datasets::TextDataset& /*data*/) const {
    return {};
  }
  // For `loss`; undefined if all examples count alike.
  virtual Tensor loss_weights(const datasets::TextDataset& /*examples*/) const { return {}; }
  // How many times a cross-entropy's the loss of a sound model can be.
  virtual double loss_scale(const datasets::TextDataset& examples) const = 0;
  // The mean over a batch, and any metrics. `labels` are a TextBatch's.
  virtual optim::BatchResult loss(const Tensor& outputs, const Tensor& labels,
                                  const Tensor& weights) const = 0;
  virtual LinearTargets linear_targets(const datasets::TextDataset& examples) const = 0;
  // What a run's checkpoint must share with it.
  virtual Metadata identity() const { return {}; }

  // Those worth showing after each epoch, and the one that chooses among the epochs.
  virtual std::vector<Metric> metrics() const = 0;
  virtual Metric deciding_metric() const = 0;
  virtual void check_validation(const datasets::TextDataset& validation) const = 0;
  // Outputs that are not finite give a loss that is not.
  virtual optim::Metrics validate(const TextModel& model, const datasets::TextDataset& validation,
                                  const EvaluationOptions& options) const = 0;

  // `outputs` are f64 [examples, outputs], straight from a network that has not learnt from them.
  // A calibration that `stays_linear` can be folded into the output layer.
  virtual HeldOutFit calibrated_on(const Tensor& outputs, const datasets::TextDataset& examples,
                                   bool stays_linear) const = 0;
  // A network's outputs as the model gives them.
  virtual Tensor calibrated(const Tensor& outputs) const { return outputs; }

  // For self-training: the label that each row of `outputs` stands for, in a form that `add_label`
  // appends to a data set.
  virtual std::vector<std::vector<double>> labels_for(const Tensor& outputs) const = 0;
  // The probability that each of those is right; for a set, that of its least sure member or
  // omission. A head that gives no probabilities says 1.
  virtual std::vector<double> confidences(const Tensor& outputs) const {
    return std::vector<double>(outputs.size(0), 1);
  }
  virtual void add_label(datasets::TextDataset& examples,
                         const std::vector<double>& label) const = 0;
};

}  // namespace heed::models
