// The task of continuing a text.
#pragma once

#include <heed/models/language_model.h>

#include "models/src/jobs/results.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

class Run;

const Task& text_generation();

std::shared_ptr<ModelState> fit_gpt(const datasets::Corpus& train,
                                    const datasets::Corpus& validation, const Training& training,
                                    const Run& run);

// What the model writes after the starts of a few rows of `data`, as {prompt, continuation}.
std::vector<Lines> sample_continuations(const LanguageModel& model, const datasets::Corpus& data);
std::vector<Section> sample_sections(const std::vector<Lines>& samples);
// The text with each token shaded by its surprise.
ExplainedAnswer explain_surprises(const LanguageModel& model, const std::string& text);
// `data` is what was scored. Only a model that was just trained gets a report.
TestResult language_result(const LanguageModel& model, const TestScores<LanguageScores>& scores,
                           const datasets::Corpus& data);

}  // namespace heed::models
