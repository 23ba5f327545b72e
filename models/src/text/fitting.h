// One training of one classifier, from its starting point.
#pragma once

#include "models/src/pipeline/run.h"
#include "models/src/text/starting_point.h"

namespace heed::models {

// Trains `start.state` in place, and fills in its report. It must know all of `train`'s labels.
void fit_classifier(const StartingPoint& start, const datasets::TextDataset& train,
                    const datasets::TextDataset& validation, const TrainOptions& options,
                    const Run& run, Stage stage = Stage::only);

}  // namespace heed::models
