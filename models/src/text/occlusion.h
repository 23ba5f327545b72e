// Saliency by occlusion: what a score loses when a word is deleted. A gradient cannot tell, since
// layer norm undoes the scaling of a word's vector, and n-grams have none.
#pragma once

#include "models/src/text/text_model.h"

namespace heed::models {

// [batch], from outputs [batch, outputs]. Under a softmax, it is the log-odds of one class against
// all the others.
Tensor explained_score(const TextHead& head, const Tensor& outputs, Index output);

// For each of `tokens`, the fall in that score without its word. They are those of `text` that the
// model reads, and `ids` are theirs.
std::vector<double> occlusion(const TextModel& model, const datasets::Document& ids,
                              std::string_view text, const std::vector<datasets::Token>& tokens,
                              Index output);

}  // namespace heed::models
