// The model before its first step: new, or from word vectors, or from another model.
#pragma once

#include <heed/datasets/word_vectors.h>

#include "models/src/pipeline/run.h"
#include "models/src/text/text_model.h"

namespace heed::models {

struct StartingPoint {
  std::shared_ptr<TextClassifier::State> state;  // Its settings may still say "auto".
  // What it drew on, for a checkpoint to compare.
  Metadata identity;
  std::optional<datasets::WordVectors> vectors = {};
  bool has_seen_data = false;  // Whether its weights come from the data that it will train on.
};

// `complete_settings`, short of the checks that must wait for the width of any vectors.
Settings settings_before_vectors(const TrainOptions& options, const Settings& chosen);

// Also fills the parts of `state->report.plan` that say what was added or found.
StartingPoint starting_point(const datasets::TextDataset& train, const TrainOptions& options,
                             const Run& run);

}  // namespace heed::models
