// The training recipe that every bundled model shares, whatever its task.
#pragma once

#include <heed/models/train_options.h>
#include <heed/optim/ranks.h>

#include "models/src/pipeline/run.h"
#include "models/src/pipeline/settings.h"
#include "models/src/store/model_files.h"

namespace heed::models {

// What a run's checkpoints store beside the settings. Messages quote these, but as part of the
// format they never change.
namespace identity_keys {
inline constexpr const char *model = "the model", *seed = "the seed", *train = "the training data",
                            *validation = "the validation data", *labels = "the list of labels",
                            *init = "the first model (--init)",
                            *pretrained = "the pretrained model", *vectors = "the file of vectors",
                            *balance = "balance", *freeze = "freeze", *multi_label = "multi-label",
                            *recipe = "the recipe";  // Release 1.0 had none.
}  // namespace identity_keys

std::vector<Setting> training_settings();

// `all`, with other `defaults`. An empty default leaves a setting out.
std::vector<Setting> with_defaults(std::vector<Setting> all, const Settings& defaults);

// The options' own settings, over those of any `init` model that do not adapt to the data.
Settings chosen_settings(const TrainOptions& options);

// Replaces "auto" in `epochs` and `batch_size` with what suits that many training examples.
void adapt_to_size(Settings& settings, Index examples, double epoch_scale);

// What a new model's record starts from. `earlier` is the config of any `init` model.
LazyRecord first_record(const TrainOptions& options, const ModelConfig* earlier);

// From the model of `init`. A table that has grown keeps its old rows in front.
void inherit_rows(const Tensor& target, const Tensor& old);

optim::Optimizer make_optimizer(const Settings& settings, const nn::Parameters& parameters);

// With the options' callbacks. `identity` is whatever decides the result, beside the model, its
// settings and the seed.
optim::FitOptions make_fit_options(const TrainOptions& options, const Settings& settings,
                                   Index batches_per_epoch, const Run& run, Metadata identity,
                                   Stage stage = Stage::only);

// For a validation's progress: it throws if the options say to interrupt.
std::function<void(Index, Index)> interrupt_poll(const TrainOptions& options);

// Fills in the report's history and totals.
void record_history(TrainingReport& report, optim::History history);

// Holds the run's folder while `train` makes a pipeline, and then saves that there. No rank returns
// before it is saved, and an error on one is thrown on all.
template <class Pipeline>
Pipeline run_training(const TrainOptions& options,
                      const std::function<Pipeline(const Run&)>& train) {
  std::optional<Pipeline> pipeline;
  optim::together([&] {
    check_training(options);
    const Run run(options.run);
    pipeline = train(run);
    run.log(pipeline->training_report().history);
    if (run.has_folder()) pipeline->save(options.run.folder, {.overwrite = true});
  });
  return *pipeline;
}

}  // namespace heed::models
