#pragma once

#include <heed/datasets/codec.h>
#include <heed/datasets/pair_dataset.h>
#include <heed/models/model_folder.h>
#include <heed/models/test_scores.h>
#include <heed/models/train_options.h>
#include <heed/models/translation.h>

#include <memory>

namespace heed::models {

/// From raw text or speech to text. Copies are cheap, and any number of threads may use one at
/// once.
///
///     const auto translator = Translator::train(data.train, data.validation, {.model = "luong"});
///     translator.save("runs/dates");
///     Translator::load("runs/dates").predict("3 March 1987").text;
class Translator {
 public:
  /// Keeps the epoch that validates best, by a greedy search; with no validation examples, the
  /// last. With a run folder, it also saves the model there.
  static Translator train(const datasets::PairDataset& train,
                          const datasets::PairDataset& validation, const TrainOptions& options);
  static Translator load(const std::filesystem::path& folder);
  /// Writes config.json, model.safetensors, vocabulary.json and rows.safetensors.
  void save(const std::filesystem::path& folder, const SaveOptions& options = {}) const;

  /// A text without tokens gives an empty one. A speech model takes Audio, at any rate.
  Translation predict(std::string_view text, const DecodeOptions& options = {}) const;
  Translation transcribe(const datasets::Audio& audio, const DecodeOptions& options = {}) const;
  /// Faster than one at a time.
  std::vector<Translation> predict_all(const std::vector<std::string>& texts,
                                       const DecodeOptions& options = {}) const;
  std::vector<Translation> transcribe_all(const std::vector<datasets::Audio>& recordings,
                                          const DecodeOptions& options = {}) const;
  /// The prediction, with what each of its tokens attended to.
  Alignment explain(std::string_view text, const DecodeOptions& options = {}) const;
  Alignment explain(const datasets::Audio& audio, const DecodeOptions& options = {}) const;
  /// Scores every row, even those that it has trained on.
  TranslationEvaluation evaluate(const datasets::PairDataset& data,
                                 const TranslationEvaluationOptions& options = {}) const;
  /// The same, and also the scores without those rows.
  TestScores<TranslationEvaluation> test(const datasets::PairDataset& data,
                                         const TranslationEvaluationOptions& options = {}) const;

  const std::string& model() const;
  const Settings& settings() const;
  bool takes_speech() const;
  /// Whether it has `reverse=on`, and so reads a data set's targets and writes its sources.
  bool is_reversed() const;
  /// That it was trained with.
  std::uint64_t seed() const;
  const Reading& reading() const;
  /// The rows that it, and any model that it went on from, has met.
  const datasets::RowRecord& record() const;
  const datasets::Codecs& codecs() const;
  const nn::Parameters& parameters() const;
  /// Empty for a model that was loaded.
  const TrainingReport& training_report() const;

  struct State;  // Opaque.

 private:
  explicit Translator(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const;

  std::shared_ptr<const State> state_;
};

}  // namespace heed::models
