// How the `pretrained` classifier takes its sizes and first weights from a published model.
#pragma once

#include <heed/models/bert.h>

#include "models/src/text/text_model.h"

namespace heed::models {

// Whether the settings name one.
bool has_published_model(const Settings& settings);

// Reads the model that `from` names, if any, and replaces each "auto" that depends on it.
std::optional<PublishedBert> adopt_published_model(Settings& settings, const TrainOptions& options);

// Also copies its own head, where that suits the settings and the labels.
void copy_published_weights(TextClassifier::State& state, const PublishedBert& published);

}  // namespace heed::models
