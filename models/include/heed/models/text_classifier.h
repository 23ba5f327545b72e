#pragma once

#include <heed/datasets/text_loader.h>
#include <heed/models/catalog.h>
#include <heed/models/evaluation.h>
#include <heed/models/model_folder.h>
#include <heed/models/prediction.h>
#include <heed/models/run_folder.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::models {

struct VectorCoverage {
  Index words_in_file = 0;
  Index width = 0;
  Index words_found = 0;   ///< Of the vocabulary.
  double token_share = 0;  ///< Of the training texts' tokens.
};

/// What is known before the first step.
struct TrainingPlan {
  /// Every setting, with none left at "auto".
  Settings settings;
  Index vocabulary_size = 0;
  Index parameters = 0;
  datasets::TokenStatistics train;
  datasets::TokenStatistics validation;
  std::optional<VectorCoverage> vectors;
  /// Beyond those of `TrainOptions::init`.
  Index new_tokens = 0;
  std::vector<std::string> new_labels;
};

struct TrainOptions {
  std::string model = "bigru-attention";
  Settings settings = {};
  std::uint64_t seed = 0;
  RunOptions run = {};
  /// A saved model to go on from. Its settings become the defaults, its tokens and labels keep
  /// their ids and weights, and new ones are added.
  std::filesystem::path init = {};
  /// A GloVe or word2vec file for the first word vectors. It sets their width.
  std::filesystem::path vectors = {};
  /// Keeps the word vectors as `vectors` or `init` gave them.
  bool freeze = false;
  /// Weights the loss so that every class counts the same, however rare.
  bool balance = false;

  /// An exception from any of these ends the training, and reaches the caller.
  std::function<void(const TrainingPlan&)> on_start = {};
  std::function<void(Index step)> on_resume = {};
  std::function<void(const optim::StepReport&)> on_step = {};
  std::function<void(const optim::EpochReport&)> on_epoch = {};
  /// Asked often. A yes writes the run's checkpoint and throws optim::Interrupted.
  std::function<bool()> should_interrupt = {};
};

/// Throws now whatever `train` would find wrong with `options` before it looked at the data.
void check_training(const TrainOptions& options);

struct TrainingReport {
  optim::History history;
  /// Over all training steps, those before a resume too, and nothing else.
  Index tokens = 0;
  double seconds = 0;
  TrainingPlan plan;
  /// The validation metric that chose the epoch.
  std::string chosen_by;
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
