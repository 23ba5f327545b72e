// Saliency by occlusion: what a label loses when a word is deleted. A gradient cannot tell, since
// layer norm undoes the scaling of a word's vector, and n-grams have none.
#pragma once

#include "models/src/text/text_model.h"

namespace heed::models {

// [batch], of one class against all the others, from logits [batch, classes].
Tensor log_odds(const Tensor& logits, Index label, bool multi_label);

// For each of `tokens`, the fall in the log-odds of `label` without its word. They are those of
// `text` that the model reads, and `ids` are theirs.
std::vector<double> occlusion(const TextClassifier::State& model, const datasets::Document& ids,
                              std::string_view text, const std::vector<datasets::Token>& tokens,
                              Index label);

}  // namespace heed::models
