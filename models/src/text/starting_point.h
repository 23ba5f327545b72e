// The model before its first step: new, or from word vectors, or from another model.
#pragma once

#include "models/src/pipeline/training.h"
#include "models/src/text/text_model.h"

namespace heed::models {

struct StartingPoint {
  std::shared_ptr<TextModel> model;
  Metadata identity = {};  // What it drew on, for a checkpoint to compare.
  std::optional<datasets::WordVectors> vectors = {};
  bool has_seen_data = false;  // Whether its weights come from the data that it will train on.
};

// Also fills the parts of the model's plan that say what was added or found.
StartingPoint starting_point(const datasets::TextDataset& train,
                             const std::shared_ptr<const TextHead>& head, const Training& training);

}  // namespace heed::models
