// Translation and speech recognition, with any of the bundled sequence-to-sequence models.
#pragma once

#include <heed/datasets/codec.h>
#include <heed/datasets/pair_dataset.h>
#include <heed/models/model.h>
#include <heed/models/translation.h>

namespace heed::models {

/// From raw text or speech to text. It ignores any live tape.
///
///     const auto translator = Translator::train(data.train, data.validation, {.model = "luong"});
///     translator.save("runs/dates");
///     Translator::load("runs/dates").predict("3 March 1987").text;
class Translator : public Model {
 public:
  /// Keeps the epoch that validates best, by a greedy search; with no validation examples, the
  /// last. With a run folder, it also saves the model there.
  static Translator train(const datasets::PairDataset& train,
                          const datasets::PairDataset& validation, const TrainOptions& options);
  /// A model of another task is an error.
  explicit Translator(Model model);
  /// Opens a folder that `save` or a run wrote.
  static Translator load(const std::filesystem::path& folder, const LoadOptions& options = {}) {
    return Translator(Model::load(folder, options));
  }

  /// A text without tokens gives an empty one. One with more sentences than the training sources
  /// had is translated in parts.
  Translation predict(std::string_view text, const DecodeOptions& options = {}) const;
  /// For a speech model. The recording may have any sample rate.
  Translation transcribe(const datasets::Audio& audio, const DecodeOptions& options = {}) const;
  /// Faster than one at a time.
  std::vector<Translation> predict_all(const std::vector<std::string>& texts,
                                       const DecodeOptions& options = {}) const;
  /// The same for recordings.
  std::vector<Translation> transcribe_all(const std::vector<datasets::Audio>& recordings,
                                          const DecodeOptions& options = {}) const;
  /// The prediction, with what each of its tokens attended to.
  Alignment explain(std::string_view text, const DecodeOptions& options = {}) const;
  /// The same for a recording.
  Alignment explain(const datasets::Audio& audio, const DecodeOptions& options = {}) const;
  /// What the model cannot read of a text, and what its output for that text has lost.
  SourceLosses losses(std::string_view text, std::string_view output) const;
  /// Scores every row, even those that it has trained on.
  TranslationEvaluation evaluate(const datasets::PairDataset& data,
                                 const TranslationEvaluationOptions& options = {}) const;
  /// The same, and also the scores without those rows.
  TestScores<TranslationEvaluation> test(const datasets::PairDataset& data,
                                         const TranslationEvaluationOptions& options = {}) const;

  /// Whether its sources are recordings.
  bool takes_speech() const;
  /// Whether it has `reverse=on`, and so reads a data set's targets and writes its sources.
  bool is_reversed() const;
  /// The tokens that it knows on each side.
  const datasets::Codecs& codecs() const;
};

}  // namespace heed::models
