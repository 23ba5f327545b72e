#pragma once

#include <heed/models/evaluation.h>
#include <heed/models/model_folder.h>
#include <heed/models/prediction.h>
#include <heed/models/train_options.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed::models {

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
  /// Writes config.json, model.safetensors and vocabulary.json.
  void save(const std::filesystem::path& folder, const SaveOptions& options = {}) const;

  Prediction predict(std::string_view text) const;
  /// Faster than one at a time.
  std::vector<Prediction> predict_all(const std::vector<std::string>& texts) const;
  /// The prediction, with the attention to each token and its saliency.
  Explanation explain(std::string_view text) const;
  /// Labels are matched by name.
  Evaluation evaluate(const datasets::TextDataset& data, const EvaluateOptions& options = {}) const;

  const std::string& model() const;
  const Settings& settings() const;
  const std::vector<std::string>& labels() const;
  bool is_multi_label() const;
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
