// The stages that train, demo and eval have in common, each with its progress and messages.
#pragma once

#include <heed/models/text_classifier.h>

#include "commands.h"
#include "output.h"

namespace heed::cli {

// `base`, then --set and --epochs, checked against the model.
models::Settings chosen_settings(const std::string& model, models::Settings base,
                                 const Arguments& arguments);

datasets::TextSplits read_splits(const std::string& name_or_path);

models::TextClassifier train_classifier(const std::string& model, const models::Settings& settings,
                                        const datasets::TextSplits& data,
                                        const Arguments& arguments);

models::Evaluation test_classifier(const models::TextClassifier& classifier,
                                   const datasets::TextDataset& test);

// What `train --json` prints, and `demo --json` adds to.
Json training_json(const models::TextClassifier& classifier, const datasets::TextSplits& data,
                   const models::Evaluation& test);

// As in "90.52% of 25,000 examples".
std::string accuracy_text(const models::Evaluation& evaluation);

}  // namespace heed::cli
