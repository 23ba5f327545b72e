// Training a text model from its starting point.
#pragma once

#include "models/src/text/starting_point.h"

namespace heed::models {

// Trains `start.model` in place, and fills in its report.
void fit_text_model(const StartingPoint& start, const datasets::TextDataset& train,
                    const datasets::TextDataset& validation, const TrainOptions& options,
                    const Run& run, Stage stage = Stage::only);

// `train`, followed by the options' unlabelled texts with the labels that a teacher gives them.
// `teach` trains that, once the texts have been checked.
datasets::TextDataset with_model_labels(const datasets::TextDataset& train,
                                        const datasets::TextDataset& validation,
                                        const TrainOptions& options, const Run& run,
                                        const std::function<std::shared_ptr<TextModel>()>& teach);

}  // namespace heed::models
