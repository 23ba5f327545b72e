#pragma once

#include <heed/models/evaluation.h>
#include <heed/models/model_folder.h>
#include <heed/models/prediction.h>
#include <heed/models/test_scores.h>
#include <heed/models/train_options.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed::models {

struct PruneOptions {
  /// Of the fine-tuning, such as `epochs` and `lr`. The rest stay the model's, but for the epochs:
  /// half as many as a training would take.
  Settings settings = {};
  /// All as in TrainOptions.
  std::uint64_t seed = 0;
  std::function<void(const TrainingPlan&)> on_start = {};
  std::function<void(const optim::StepReport&)> on_step = {};
  std::function<void(const optim::EpochReport&)> on_epoch = {};
  std::function<bool()> should_interrupt = {};
  std::optional<datasets::RowRecord> record = {};
};

/// From raw text to a label. Copies are cheap, and any number of threads may use one at once.
///
///     const auto classifier = TextClassifier::train(data.train, data.validation);
///     classifier.save("runs/reviews");
///     TextClassifier::load("runs/reviews").predict("Not bad at all.").label;
class TextClassifier {
 public:
  /// Keeps the epoch that validates best; with no validation examples, the last. With a run folder,
  /// it also saves the model there. Data with `label_sets` gives a multi-label model.
  static TextClassifier train(const datasets::TextDataset& train,
                              const datasets::TextDataset& validation,
                              const TrainOptions& options = {});
  static TextClassifier load(const std::filesystem::path& folder);
  /// Writes config.json, model.safetensors, vocabulary.json, rows.safetensors and any
  /// ngrams.safetensors.
  void save(const std::filesystem::path& folder, const SaveOptions& options = {}) const;

  Prediction predict(std::string_view text) const;
  /// Faster than one at a time.
  std::vector<Prediction> predict_all(const std::vector<std::string>& texts) const;
  /// The prediction, with the attention to each token and its saliency.
  Explanation explain(std::string_view text) const;
  /// Scores every row, even those that it has trained on. Labels are matched by name.
  Evaluation evaluate(const datasets::TextDataset& data,
                      const EvaluationOptions& options = {}) const;
  /// The same, and also the scores without those rows.
  TestScores<Evaluation> test(const datasets::TextDataset& data,
                              const EvaluationOptions& options = {}) const;

  /// A copy that saves its weights as int8, in about a quarter of the bytes, and answers as the
  /// saved one will.
  TextClassifier quantized() const;
  /// A copy without the `fraction` of its heads, filters, hidden units, attention units and n-grams
  /// that do least for the loss on `train`, and then fine-tuned on it.
  TextClassifier pruned(double fraction, const datasets::TextDataset& train,
                        const datasets::TextDataset& validation,
                        const PruneOptions& options = {}) const;

  const std::string& model() const;
  const Settings& settings() const;
  const std::vector<std::string>& labels() const;
  bool is_multi_label() const;
  bool is_quantized() const;
  /// That it was trained with.
  std::uint64_t seed() const;
  const Reading& reading() const;
  /// The rows that it, and any model that it went on from, has met.
  const datasets::RowRecord& record() const;
  const datasets::Vocabulary& vocabulary() const;
  const nn::Parameters& parameters() const;
  /// Empty for a model that was loaded.
  const TrainingReport& training_report() const;

  struct State;  // Opaque.

 private:
  explicit TextClassifier(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const;

  std::shared_ptr<const State> state_;
};

}  // namespace heed::models
