// The tasks of writing a text for a text, and for a recording.
#pragma once

#include <heed/models/translator.h>

#include "models/src/jobs/results.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

const Task& translation();
const Task& speech_recognition();

// Those worth showing, beside the loss. Targets that all have under four words get no BLEU, which
// would be 0 whatever the outputs.
std::vector<Metric> translation_metrics(const Lines& targets);

HeatMap heat_map_of(const Alignment& alignment);
// Of the first source of `data`.
Alignment first_alignment(const Translator& translator, const datasets::PairDataset& data);

// `data` is what was scored, in the direction in which the model reads. `before` has the scores of
// the model of `init`, if there was one.
TestResult translator_result(const Translator& translator,
                             const TestScores<TranslationEvaluation>& scores,
                             const datasets::PairDataset& data,
                             const std::optional<TranslationEvaluation>& before);

}  // namespace heed::models
