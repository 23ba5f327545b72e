#pragma once

#include <heed/datasets/text_dataset.h>
#include <heed/datasets/vocabulary.h>
#include <heed/models/catalog.h>
#include <heed/models/model_folder.h>
#include <heed/optim/fit.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed::models {

struct Prediction {
  std::string label;
  double probability = 0;
  /// Of every class, in the order of `labels()`.
  std::vector<double> probabilities;
};

struct AttendedToken {
  /// Its bytes in the text that was given.
  Index begin = 0;
  Index end = 0;
  double weight = 0;
};

struct Evaluation {
  Index examples = 0;
  double accuracy = 0;
  /// Labels in the data that the model was not trained on. Their examples count as wrong.
  std::vector<std::string> unseen_labels;
};

struct EvaluateOptions {
  std::function<void(Index done, Index total)> on_progress = {};
};

struct TrainOptions {
  std::string model = "bigru-attention";
  Settings settings = {};
  std::uint64_t seed = 0;
  /// An exception from either ends the training, and reaches the caller.
  std::function<void(const optim::StepReport&)> on_step = {};
  std::function<void(const optim::EpochReport&)> on_epoch = {};
};

/// Over all training steps, and nothing else.
struct TrainingReport {
  optim::History history;
  Index tokens = 0;
  double seconds = 0;
};

/// From raw text to a label. Copies are cheap, and any number of threads may use one at once.
///
///     const auto classifier = TextClassifier::train(data.train, data.validation);
///     classifier.save("runs/reviews");
///     TextClassifier::load("runs/reviews").predict("Not bad at all.").label;
class TextClassifier {
 public:
  /// Keeps the epoch with the best validation accuracy; with no validation examples, the last.
  static TextClassifier train(const datasets::TextDataset& train,
                              const datasets::TextDataset& validation,
                              const TrainOptions& options = {});
  static TextClassifier load(const std::filesystem::path& folder);
  /// Writes config.json, model.safetensors and vocabulary.json.
  void save(const std::filesystem::path& folder, const SaveOptions& options = {}) const;

  Prediction predict(std::string_view text) const;
  /// Faster than one at a time.
  std::vector<Prediction> predict_all(const std::vector<std::string>& texts) const;
  /// The tokens that the model read, and its attention to each. The weights add up to 1.
  std::vector<AttendedToken> attention(std::string_view text) const;
  /// Labels are matched by name.
  Evaluation evaluate(const datasets::TextDataset& data, const EvaluateOptions& options = {}) const;

  const std::string& model() const;
  const Settings& settings() const;
  const std::vector<std::string>& labels() const;
  const datasets::Vocabulary& vocabulary() const;
  const nn::Parameters& parameters() const;
  /// Empty for a model that was loaded.
  const TrainingReport& training_report() const;

 private:
  struct State;
  explicit TextClassifier(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const;

  std::shared_ptr<const State> state_;
};

}  // namespace heed::models
