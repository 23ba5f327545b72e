// How well an embedder's cosines fit pairs of texts.
#pragma once

#include "models/src/embed/encoded_pairs.h"

namespace heed::models {

// The last chooses the epoch.
std::vector<Metric> pair_metrics(bool has_scores);

// `pairs` are those of `data`. Only `record` can give an overlap.
TestScores<EmbeddingEvaluation> score_pairs(const EmbedModel& model,
                                            const datasets::TextDataset& data,
                                            const EncodedPairs& pairs,
                                            const EvaluationOptions& options,
                                            const datasets::RowRecord* record = nullptr);

}  // namespace heed::models
