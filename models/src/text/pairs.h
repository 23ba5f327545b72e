// What the tasks on texts do differently when each example is a pair of texts.
#pragma once

#include "models/src/jobs/job.h"

namespace heed::models {

// Between the two texts, wherever they are shown as one.
inline constexpr const char* between_texts = " | ";

// An example's text or texts, in about `letters` at most.
std::string shown_input(const datasets::TextDataset& data, Index row, std::size_t letters);

// What the splits of pairs share, and warnings about their labels. Nothing for single texts.
Lines describe_pairs(Job& job, const datasets::TextSplits& data);

// As `TaskOn::demo_data`.
std::pair<datasets::TextSplits, std::string> demo_pairs(Job& job, bool with_values);

}  // namespace heed::models
