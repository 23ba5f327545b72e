// A trained model of any task, for front ends that show its answers without knowing the task.
//
//     const Model model = Model::load("runs/reviews");
//     for (const Answer& answer : model.answer({"Not bad at all."})) send(answer.json);
//
// TextClassifier, TextRegressor, Tagger, Embedder, Translator and LanguageModel are Models with
// typed answers.
#pragma once

#include <heed/datasets/locate.h>
#include <heed/datasets/row_writer.h>
#include <heed/models/display.h>
#include <heed/models/train_options.h>

#include <memory>

namespace heed::models {

/// How to answer. An option that the model's task does not take is a SettingError.
struct AnswerOptions {
  std::optional<Index> top = {};  ///< Gives this many of a classifier's likeliest labels.
  // For models that write text, as in DecodeOptions:
  std::optional<Index> beam = {};
  std::optional<Index> n_best = {};
  std::optional<Index> top_k = {};
  std::optional<double> length_penalty = {};
  std::optional<double> temperature = {};
  std::string prefix = {};

  std::uint64_t seed = 0;  ///< Of any random draws.
  /// The position of the first input among all that are given with this seed.
  Index first = 0;
  /// A classifier gives only labels that are at least this probable, and so may abstain. For a
  /// multi-label model, it takes the place of the thresholds.
  std::optional<double> min_probability = {};
  // For a language model, as in GenerateOptions:
  std::optional<Index> max_tokens = {};
  std::optional<double> top_p = {};
  bool chat = false;
  std::vector<std::string> stop = {};
};

/// A limit that an input or its answer reached.
struct Caveat {
  std::string of_one;   ///< As in "is cut to the model's max_length of 200 tokens".
  std::string of_many;  ///< As in "texts were cut".
};

/// The answer to one input, in each form that a front end needs.
struct Answer {
  std::string json;                             ///< One object.
  std::vector<std::vector<std::string>> lines;  ///< Each with its fields.
  std::vector<datasets::AnswerCell> cells;      ///< One for each of `Model::answer_columns`.
  std::vector<Caveat> caveats = {};
};

/// An answer with its reasons.
struct ExplainedAnswer {
  std::string json;  ///< One object.
  Page page;         ///< Its title is the answer.
  std::vector<std::string> notes = {};
};

/// A test split scored whole, so that it compares with published figures, and again without the
/// rows that the model has trained or validated on.
template <class Scores>
struct TestScores {
  Scores all;
  /// The rows that it has seen, as far as its record goes.
  Index overlap = 0;
  /// Only if it has seen some rows, and not all.
  std::optional<Scores> without_overlap = {};
};

struct LoadOptions {
  /// As in `datasets::LocateOptions`.
  std::function<void(Index received, Index total)> on_download = {};
  /// Quantises the weights as they are read, so that the model multiplies in int8. A model that was
  /// saved so needs no option.
  bool int8 = false;
};

class ModelState;

/// A trained model. Copies are cheap, and any number of threads may use one at once.
class Model {
 public:
  /// Opens a model's folder, whatever its task. It also takes a published model's folder, or its
  /// name on huggingface.co, and then the model's own head decides the task.
  static Model load(const std::filesystem::path& folder, const LoadOptions& options = {});
  /// Writes config.json, model.safetensors, vocabulary.json, rows.safetensors and any files of the
  /// architecture's own.
  void save(const std::filesystem::path& folder, const SaveOptions& options = {}) const;
  /// Writes a folder that the transformers library opens, and in which it gives the same answers.
  /// Returns notes on how to use it. A model that has no counterpart there is an error.
  Lines export_to(const std::filesystem::path& folder, const SaveOptions& options = {}) const;

  /// One answer for each text or, for speech, each path of a sound file. With no inputs, it only
  /// checks the options.
  std::vector<Answer> answer(const std::vector<std::string>& inputs,
                             const AnswerOptions& options = {}) const;
  /// The same for pairs of texts: `pairs` has the second text of each.
  std::vector<Answer> answer_pairs(const std::vector<std::string>& texts,
                                   const std::vector<std::string>& pairs,
                                   const AnswerOptions& options = {}) const;
  /// The answer to one input, and what led to it.
  ExplainedAnswer explain_answer(const std::string& input, const AnswerOptions& options = {}) const;
  /// The same for a pair of texts.
  ExplainedAnswer explain_pair(const std::string& text, const std::string& pair,
                               const AnswerOptions& options = {}) const;
  /// The names of an Answer's cells, such as "label" and "probability".
  std::vector<std::string> answer_columns(const AnswerOptions& options = {}) const;
  /// The same for `answer_pairs`.
  std::vector<std::string> pair_columns(const AnswerOptions& options = {}) const;
  /// What the inputs are. A published classifier of `texts` also takes pairs.
  datasets::RowContent input_kind() const;
  /// How many inputs to give `answer` at once, for full speed in little memory.
  Index inputs_at_once() const;

  /// The architecture's name, such as "cnn".
  const std::string& model() const;
  /// As `ModelInfo::task`.
  const std::string& task() const;
  /// Every setting, with none left at "auto".
  const Settings& settings() const;
  /// Without those that others switch off. As `TrainOptions::settings`, they train its like again.
  Settings settings_in_effect() const;
  /// The seed that it was trained with.
  std::uint64_t seed() const;
  /// How its training data was read.
  const Reading& reading() const;
  /// The rows that it, and any model that it went on from, has met.
  const datasets::RowRecord& record() const;
  /// Its weights.
  const nn::Parameters& parameters() const;
  /// Whether they are int8.
  bool is_quantized() const;
  /// Empty for a model that was loaded.
  const TrainingReport& training_report() const;

  // For the library itself.
  explicit Model(std::shared_ptr<const ModelState> state) : state_(std::move(state)) {}
  const ModelState& state() const;

 private:
  std::shared_ptr<const ModelState> state_;
};

}  // namespace heed::models
