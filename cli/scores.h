// Evaluations, predictions and explanations, as tables and as JSON.
#pragma once

#include <heed/models/text_classifier.h>
#include <heed/models/translation.h>

#include "output.h"

namespace heed::cli {

// Each has a heading, and at most `most` rows with the most examples; a last row counts the rest.
Table class_table(const models::Evaluation& evaluation, Index most);
Table confusions_table(const models::Evaluation& evaluation, Index most);
// For several labels a text: each label's own four counts.
Table label_confusion_table(const models::Evaluation& evaluation, Index most);

// [actual][predicted]
std::vector<std::vector<Index>> confusion_matrix(const models::Evaluation& evaluation);

// The score that leads: "accuracy" or, with several labels a text, "F1".
std::string score_name(const models::Evaluation& evaluation);
inline std::string score_name(const models::TranslationEvaluation& /*scores*/) {
  return "accuracy";
}
// As in "90.52% of 25,000 examples; majority class 50.00%; macro F1 90.51%".
std::string score_text(const models::Evaluation& evaluation);
std::string score_text(const models::TranslationEvaluation& scores);
// As in "BLEU 40.20, WER 41.00%, CER 35.00%".
std::string errors_text(const optim::Metrics& metrics);

void print_scores(const models::TestScores<models::Evaluation>& scores);
void print_scores(const models::TestScores<models::TranslationEvaluation>& scores);
Json scores_json(const models::Evaluation& evaluation);
inline Json scores_json(const models::TranslationEvaluation& scores) { return scores.metrics(); }
Json prediction_json(const models::TextClassifier& classifier,
                     const models::Prediction& prediction);

Json explanation_json(std::string_view text, const models::TextClassifier& classifier,
                      const models::Explanation& explanation);

}  // namespace heed::cli
