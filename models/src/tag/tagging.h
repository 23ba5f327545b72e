// The task of labelling a text's spans or tokens.
#pragma once

#include <heed/models/tagger.h>

#include "models/src/jobs/results.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

const Task& tagging();

TaggedText tagged_text(std::string_view text, const std::vector<Span>& spans);

// `data` is what was scored.
TestResult tagger_result(const Tagger& tagger, const TestScores<TagEvaluation>& scores,
                         const datasets::TaggedDataset& data);

}  // namespace heed::models
