// Removing the units and n-grams that a classifier needs least.
#pragma once

#include "models/src/text/text_model.h"

namespace heed::models {

// Not yet fine-tuned. The plan has only its settings and fraction so far, and `data` has the
// model's own list of labels.
std::shared_ptr<TextClassifier::State> pruned_state(const TextClassifier::State& model,
                                                    PruningPlan plan,
                                                    const datasets::TextDataset& data,
                                                    std::uint64_t seed);

// Without that share of its n-grams, of which it must have some. The labels decide which stay, and
// would reach a network that trained on them afterwards.
std::shared_ptr<TextClassifier::State> with_fewer_ngrams(const TextClassifier::State& model,
                                                         double fraction,
                                                         const datasets::TextDataset& data);

}  // namespace heed::models
