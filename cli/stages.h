// The stages that train, demo and eval have in common, each with its progress and messages.
#pragma once

#include <heed/models/text_classifier.h>

#include "commands.h"
#include "output.h"

namespace heed::cli {

// The settings are `base`, then --set and --epochs.
models::TrainOptions training_options(models::Settings base, const Arguments& arguments);

datasets::TextSplits read_splits(const std::string& name_or_path, const Arguments& arguments);
// The examples to score: the test split, or else the validation split, or else all.
datasets::TextDataset held_out_part(datasets::TextSplits& data);

models::Evaluation test_classifier(const models::TextClassifier& classifier,
                                   const datasets::TextDataset& test);

struct TrainedRun {
  models::TextClassifier classifier;
  models::Evaluation test;
};

// Trains and tests. A run folder gets the model, metrics.jsonl and report.html.
TrainedRun train_and_test(models::TrainOptions options, const datasets::TextSplits& data,
                          const Arguments& arguments);

// What `train --json` prints, and `demo --json` adds to.
Json training_json(const TrainedRun& run, const datasets::TextSplits& data);

}  // namespace heed::cli
