// The task of sentence embeddings, and its parts.
#pragma once

#include <heed/models/prediction.h>

#include "models/src/embed/embed_model.h"
#include "models/src/jobs/task_on.h"

namespace heed::models {

const Task& text_embedding();

// Pairs with the scores that the data has, or else as matches.
datasets::TextSplits read_embedding_pairs(Job& job, const std::string& path,
                                          const Reading& earlier);

std::shared_ptr<ModelState> fit_embedder(const datasets::TextDataset& train,
                                         const datasets::TextDataset& validation,
                                         const Training& training, const Run& run);

// With the scores before training too, if the model was just trained.
TestResult test_embedder(Job& job, const EmbedModel& model, const datasets::TextDataset& data,
                         const EmbedOptions& options);

// Saliency by occlusion: how far the cosine of the text with `target` falls without each word.
Attribution embedding_attribution(const EmbedModel& model, std::string_view text,
                                  const TextVector& target, const EmbedOptions& options);

}  // namespace heed::models
