// Evaluations, predictions and explanations, as tables and as JSON.
#pragma once

#include <heed/models/text_classifier.h>

#include "output.h"

namespace heed::cli {

// Each has a heading, and at most `most` rows with the most examples; a last row counts the rest.
Table class_table(const models::Evaluation& evaluation, Index most);
Table confusions_table(const models::Evaluation& evaluation, Index most);
// For several labels a text: each label's own four counts.
Table label_confusion_table(const models::Evaluation& evaluation, Index most);

// [actual][predicted]
std::vector<std::vector<Index>> confusion_matrix(const models::Evaluation& evaluation);

// As in "90.52% of 25,000 examples".
std::string accuracy_text(const models::Evaluation& evaluation);
void print_scores(const models::Evaluation& evaluation);
Json scores_json(const models::Evaluation& evaluation);
Json prediction_json(const models::TextClassifier& classifier,
                     const models::Prediction& prediction);

Json explanation_json(std::string_view text, const models::TextClassifier& classifier,
                      const models::Explanation& explanation);

}  // namespace heed::cli
