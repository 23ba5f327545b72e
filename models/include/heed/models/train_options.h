// What a training takes and reports, whatever its task.
#pragma once

#include <heed/datasets/text_loader.h>
#include <heed/models/catalog.h>
#include <heed/models/model_folder.h>
#include <heed/models/run_folder.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace heed::models {

/// How much of a vocabulary a file of word vectors has.
struct VectorCoverage {
  Index words_in_file = 0;
  Index width = 0;
  Index words_found = 0;   ///< Of the vocabulary.
  double token_share = 0;  ///< Of the training texts' tokens.
};

/// One of an epoch's metrics, and how to show it.
struct Metric {
  std::string key;   ///< In optim::Metrics.
  std::string name;  ///< For people.
  bool is_share = false;
  bool is_better_lower = false;
  int decimals = 4;  ///< Unless it is a share, which is shown as a percentage.
};

/// What is known before the first step.
struct TrainingPlan {
  /// Every setting, with none left at "auto".
  Settings settings;
  Index vocabulary_size = 0;
  Index parameters = 0;  ///< Frozen ones too.
  datasets::TokenStatistics train;
  datasets::TokenStatistics validation;
  std::optional<VectorCoverage> vectors;
  /// Beyond those of `TrainOptions::init`.
  Index new_tokens = 0;
  std::vector<std::string> new_labels;
  /// For a Translator, whose sources the figures above describe.
  Index target_vocabulary_size = 0;
  datasets::TokenStatistics train_targets;
  datasets::TokenStatistics validation_targets;
  /// Training pairs that are longer than `max_length` on either side.
  Index pairs_left_out = 0;
  Index ngrams = 0;          ///< Those that the model has a weight for.
  Index model_labelled = 0;  ///< The unlabelled texts that a teacher has labelled surely.
  /// Where a pretrained model's own output layer is kept: its name for each of the data's labels.
  std::map<std::string, std::string> published_labels;
  Index epochs = 0;
  Index batch_size = 0;
  std::vector<Metric> metrics;       ///< Those worth showing after each epoch, beside the loss.
  std::vector<std::string> summary;  ///< All of the above, in lines for people.
};

/// What to train, and how.
struct TrainOptions {
  /// See `bundled_models`. For texts, "auto" usually does best. By default it is that of `init`, or
  /// else the task's `default_model`; but for `TextClassifier::train`, "bigru-attention".
  std::string model = {};
  Settings settings = {};
  std::uint64_t seed = 0;
  RunOptions run = {};
  /// A saved model to go on from. Its settings become the defaults, its tokens and labels keep
  /// their ids and weights, and new ones are added. Data that lacks some of its classes is an
  /// error.
  std::filesystem::path init = {};
  /// A GloVe or word2vec file for a text model's first word vectors. It sets their width.
  std::filesystem::path vectors = {};
  /// Keeps the word vectors as `vectors` or `init` gave them; for `pretrained`, the whole encoder.
  bool freeze = false;
  /// Makes every class count the same, however rare. A model from `init` passes this on.
  bool balance = false;
  /// Self-training: a first model labels these texts, and a second also learns from those that the
  /// first is sure of. `on_start` is called for each. None may come from the test data.
  std::vector<std::string> unlabelled = {};

  /// An exception from any of these ends the training, and reaches the caller.
  std::function<void(const TrainingPlan&)> on_start = {};
  std::function<void(Index step)> on_resume = {};
  std::function<void(const optim::StepReport&)> on_step = {};
  std::function<void(const optim::EpochReport&)> on_epoch = {};
  /// Asked often. A yes writes the run's checkpoint and throws optim::Interrupted.
  std::function<bool()> should_interrupt = {};
  /// Of a pretrained model's files.
  std::function<void(Index received, Index total)> on_download = {};
  /// As the first model labels `unlabelled`.
  std::function<void(Index done, Index total)> on_labelling = {};

  /// With `init`: drops the classes that the data lacks.
  bool replace_labels = false;
  /// The model only keeps this, for those who read more data for it.
  Reading reading = {};
  /// What the new model's record holds beside its own rows; by default, the record of `init`. Add
  /// the test's rows as `tested`, and `prepare_splits` will keep them there when the data has
  /// grown.
  std::optional<datasets::RowRecord> record = {};
  /// One of `ModelInfo::tasks`, such as "regress", or a `Model::task`. By default, that of `init`,
  /// or the model's first. A typed `train`, such as TextClassifier's, knows its own.
  std::string task = {};
  /// During any long work that is not made of steps, such as cross-validation.
  std::function<void(const std::string& stage, Index done, Index total)> on_stage = {};
};

/// Throws now whatever `train` would find wrong with `options` before it looked at the data.
void check_training(const TrainOptions& options);

/// The fine-tuning that follows pruning.
struct PruneOptions {
  /// Such as `epochs` and `lr`. The rest stay the model's, but for the epochs: half as many as a
  /// training would take.
  Settings settings = {};
  /// All as in TrainOptions.
  std::uint64_t seed = 0;
  std::function<void(const TrainingPlan&)> on_start = {};
  std::function<void(const optim::StepReport&)> on_step = {};
  std::function<void(const optim::EpochReport&)> on_epoch = {};
  std::function<bool()> should_interrupt = {};
  std::optional<datasets::RowRecord> record = {};
};

/// A row whose label a model that had not learnt from it disputes.
struct SuspectRow {
  std::string text;
  std::string label;      ///< The row's own; a set has commas between its labels.
  std::string predicted;  ///< What the model gives it.
  double confidence = 0;  ///< The model's probability that it is right, and the row is not.
};

/// What happened in a training.
struct TrainingReport {
  optim::History history;
  /// Over all training steps, those before a resume too, and nothing else.
  Index tokens = 0;
  double seconds = 0;
  TrainingPlan plan;
  /// The validation metric that chose the epoch.
  std::string chosen_by;
  /// For a model that chooses its own parts, as `auto` does: what it chose, in lines for people.
  std::vector<std::string> choices;
  /// Its scores on held-out rows, before it was refitted on them.
  optim::Metrics validation;
  std::string advice;  ///< What to try next, if anything.
  /// The held-out rows that are most probably mislabelled, the surest first.
  std::vector<SuspectRow> mislabelled;
};

}  // namespace heed::models
