// Training a text model.
#pragma once

#include "models/src/pipeline/training.h"
#include "models/src/text/text_model.h"

namespace heed::models {

// The model before its first step: new, or from word vectors, or from another model.
struct StartingPoint {
  std::shared_ptr<TextModel> model;
  Metadata identity = {};  // What it drew on, for a checkpoint to compare.
  std::optional<datasets::WordVectors> vectors = {};
  bool has_seen_data = false;  // Whether its weights come from the data that it will train on.
};

// Also fills the parts of the model's plan that say what was added or found.
StartingPoint starting_point(const TextArchitecture& chosen, const Course& course,
                             const TextModel* earlier);

// Not yet calibrated. `identity` is whatever else decides the run's result.
std::shared_ptr<TextModel> trained_by_gradient(const TextArchitecture& chosen, const Course& course,
                                               const TextModel* earlier, Metadata identity = {});

// What a checkpoint must share with its run's head, and whether that alone learns.
Metadata head_identity(const TextHead& head, const TrainOptions& options);

// Trains `start.model` in place, and fills in its report.
void fit_text_model(const StartingPoint& start, const datasets::TextDataset& train,
                    const datasets::TextDataset& validation, const TrainOptions& options,
                    const Run& run, Stage stage = Stage::only);

// `train`, followed by those of the options' unlabelled texts that a teacher labels surely.
// `teach` trains that, once the texts have been checked.
datasets::TextDataset with_model_labels(const datasets::TextDataset& train,
                                        const datasets::TextDataset& validation,
                                        const TrainOptions& options, const Run& run,
                                        const std::function<std::shared_ptr<TextModel>()>& teach);

}  // namespace heed::models
