// Removing the units and n-grams that a classifier needs least.
#pragma once

#include "models/src/text/classifier_state.h"

namespace heed::models {

// Not yet fine-tuned. The plan has only its settings and fraction so far, and `data` has the
// model's own list of labels.
std::shared_ptr<TextClassifier::State> pruned_state(const TextClassifier::State& model,
                                                    PruningPlan plan,
                                                    const datasets::TextDataset& data,
                                                    std::uint64_t seed);

}  // namespace heed::models
