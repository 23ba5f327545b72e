// The training recipe that every bundled model shares, whatever its task.
#pragma once

#include <heed/datasets/word_vectors.h>

#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/run.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

// What a run's checkpoints store beside the settings. Messages quote these, but as part of the
// format they never change.
namespace identity_keys {
inline constexpr const char *model = "the model", *seed = "the seed", *train = "the training data",
                            *validation = "the validation data", *labels = "the list of labels",
                            *init = "the first model", *pretrained = "the pretrained model",
                            *vectors = "the file of vectors", *balance = "balance",
                            *freeze = "freeze", *multi_label = "multi-label", *task = "the task",
                            *recipe = "the recipe";  // Release 1.0 had none,
inline constexpr const char* init_in_release_1 = "the first model (--init)";  // and this name.
}  // namespace identity_keys

// With a model, and with the task under its own name. `task_name` is that of a typed class.
TrainOptions with_model(TrainOptions options, const std::string& task_name = {});

// TrainOptions that have a model, resolved and checked before any data is read.
struct Training {
  // `task_name` is that of a typed class, which the options must not contradict.
  explicit Training(const TrainOptions& its_options, const std::string& task_name = {});

  // The config of the model to come, short of what its architecture says. It throws now what saving
  // that would throw later.
  ModelConfig new_config() const;

  const TrainOptions& options;
  std::optional<Model> earlier;  // That of `options.init`.
  const Task& task;
  // With the user's settings over those of `earlier`. It may still say "auto".
  std::unique_ptr<Architecture> architecture;
  std::set<std::string> pinned;  // As in ModelConfig.
};

// Holds the run's folder while `fit` makes a model, and then saves that there. No rank returns
// before it is saved, and an error on one is thrown on all.
Model fit_in_folder(const TrainOptions& options,
                    const std::function<std::shared_ptr<ModelState>(const Run&)>& fit);

// From the model of `init`. A table that has grown keeps its old rows in front.
void inherit_rows(const Tensor& target, const Tensor& old);

// For an architecture with a table of word vectors: refuses a file of `vectors` that is missing,
// and `freeze` with nothing to keep.
void check_vector_options(const TrainOptions& options);
// Those of the options' file, which must have some. `width` is the table's, if that is settled.
datasets::WordVectors read_first_vectors(const TrainOptions& options,
                                         const datasets::Vocabulary& vocabulary, Auto<Index> width);
// Overwrites the rows that were found, from `first_row` on.
void copy_found_vectors(const datasets::WordVectors& words, Tensor table, Index first_row);

// What a checkpoint must share with its run's data.
template <class Data>
Metadata data_identity(const Data& train, const Data& validation) {
  return {{identity_keys::train, described(train)},
          {identity_keys::validation, described(validation)}};
}

// Completes the model's plan from its architecture and weights, and tells the options.
void announce_plan(ModelState& model, const TrainOptions& options);
// Announces the plan, and returns whether it has any epochs. If so, the model's record gains the
// rows, and `identity` their checksums.
template <class Data>
bool begin_training(ModelState& model, const Data& train, const Data& validation,
                    const TrainOptions& options, const Run& run, Metadata& identity) {
  announce_plan(model, options);
  if (model.report.plan.epochs == 0) {
    run.checkpoints({}, Stage::none);
    return false;
  }
  model.config.record = ready(with_rows(model.config.record.get(), train, validation));
  identity.merge(data_identity(train, validation));
  return true;
}

optim::Optimizer make_optimizer(const ModelState& model);

// Adds the model, the task, the seed and the recipe to what a checkpoint must share with its run.
Metadata run_identity(const Task& task, const TrainOptions& options, const Run& run,
                      Metadata identity);

// With the options' callbacks. `identity` is whatever decides the result, beside the model, its
// settings and the seed.
optim::FitOptions make_fit_options(const ModelState& model, const TrainOptions& options,
                                   Index batches_per_epoch, const Run& run, Metadata identity,
                                   Stage stage = Stage::only);

// Makes `fit` keep the epoch in which `evaluate` gives the best `metric`.
void validate_by(const Metric& metric, std::function<optim::Metrics()> evaluate,
                 optim::FitOptions& fitting, TrainingReport& report);

// For a validation's progress: it throws if the options say to interrupt.
OnProgress interrupt_poll(const TrainOptions& options);

// The same, and it also tells `on_stage`.
OnProgress stage_progress(const TrainOptions& options, std::string stage);

// Fills in the report's history and totals.
void record_history(TrainingReport& report, optim::History history);

// As in "1.20%".
std::string unknown_share(const datasets::TokenStatistics& statistics);

// Lines for a plan's summary. `unit` is a plural, such as "words". Where some `example`s are too
// long, `fate` says what becomes of them, as in "cut to".
std::string length_summary(const TrainingPlan& plan, std::string_view unit,
                           std::string_view example, std::string_view fate, Index max_length);
std::string vocabulary_summary(const TrainingPlan& plan, std::string_view unit);

}  // namespace heed::models
