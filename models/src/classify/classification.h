// The task of giving a text one label, or a set of them.
#pragma once

#include <heed/models/evaluation.h>

#include "models/src/jobs/results.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

const Task& classification();

// Lists the labels, and warns of signs that they are not what their owner thinks.
Lines describe_labels(Job& job, const datasets::TextSplits& data);
// The share of the rows that are the only one of their class.
double share_of_lone_labels(const datasets::TextSplits& data);

// `data` is what was scored.
TestResult classifier_result(const TestScores<Evaluation>& scores,
                             const datasets::TextDataset& data, const TrainingReport& training);

}  // namespace heed::models
