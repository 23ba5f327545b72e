// The typed face of classification.

#include "models/src/classify/classes.h"
#include "models/src/classify/classification.h"
#include "models/src/text/text_task.h"

namespace heed::models {
namespace {

std::vector<Prediction> class_predictions(const Model& model, const TextRows& rows) {
  std::vector<Prediction> all;
  TextModel::of(model).score(rows, 0, std::ssize(rows.texts), [&](const ScoredTexts& scored) {
    check_sound(scored.outputs);
    for (Prediction& prediction : Classes::of(model).predictions(scored.outputs)) {
      prediction.tokens_cut = scored.tokens_cut[all.size() - scored.first];
      prediction.has_known_token = scored.has_known_token[all.size() - scored.first];
      all.push_back(std::move(prediction));
    }
  });
  return all;
}

}  // namespace

std::vector<Index> Prediction::top(Index k) const {
  if (k < 0) throw Error("top: k must be 0 or more, not {}", k);
  std::vector<Index> order = first_positions(std::ssize(probabilities));
  const auto end = order.begin() + std::min(k, std::ssize(order));
  std::partial_sort(order.begin(), end, order.end(), [&](Index a, Index b) {
    return std::pair(-probabilities[a], a) < std::pair(-probabilities[b], b);
  });
  return {order.begin(), end};
}

TextClassifier::TextClassifier(Model model) : Model(std::move(model)) {
  check_task(*this, classification().name, "TextClassifier");
}

TextClassifier TextClassifier::train(const datasets::TextDataset& train,
                                     const datasets::TextDataset& validation,
                                     const TrainOptions& options) {
  return TextClassifier(TextTask::train(classification().name, train, validation, options));
}

std::vector<Caveat> TextClassifier::caveats(const Prediction& prediction, bool is_pair) const {
  return TextModel::of(*this).caveats(prediction.tokens_cut, prediction.has_known_token, is_pair);
}

Prediction TextClassifier::predict(std::string_view text) const {
  return predict_all({std::string(text)}).front();
}

std::vector<Prediction> TextClassifier::predict_all(const Lines& texts) const {
  return class_predictions(*this, {texts});
}

Explanation TextClassifier::explain(std::string_view text) const {
  const Prediction prediction = predict(text);
  return {TextModel::of(*this).attribution(text, {}, prediction.top(1)[0]), prediction};
}

Prediction TextClassifier::predict(std::string_view text, std::string_view pair) const {
  return predict_all({std::string(text)}, {std::string(pair)}).front();
}

std::vector<Prediction> TextClassifier::predict_all(const Lines& texts, const Lines& pairs) const {
  return class_predictions(*this, pair_rows(texts, pairs));
}

Explanation TextClassifier::explain(std::string_view text, std::string_view pair) const {
  const Prediction prediction = predict(text, pair);
  return {TextModel::of(*this).attribution(text, pair, prediction.top(1)[0]), prediction};
}

Evaluation TextClassifier::evaluate(const datasets::TextDataset& data,
                                    const EvaluationOptions& options) const {
  Evaluation evaluation = evaluate_classifier(TextModel::of(*this), data, options).all;
  check_sound(evaluation.loss);
  return evaluation;
}

TestScores<Evaluation> TextClassifier::test(const datasets::TextDataset& data,
                                            const EvaluationOptions& options) const {
  TestScores<Evaluation> scores =
      evaluate_classifier(TextModel::of(*this), data, options, &record());
  check_sound(scores.all.loss);
  return scores;
}

TextClassifier TextClassifier::quantized() const {
  return TextClassifier(quantized_text_model(*this));
}

TextClassifier TextClassifier::pruned(double fraction, const datasets::TextDataset& train,
                                      const datasets::TextDataset& validation,
                                      const PruneOptions& options) const {
  return TextClassifier(pruned_text_model(*this, fraction, train, validation, options));
}

const std::vector<std::string>& TextClassifier::labels() const { return Classes::of(*this).labels; }
bool TextClassifier::is_multi_label() const { return Classes::of(*this).multi_label; }
std::vector<double> TextClassifier::thresholds() const {
  const Classes& classes = Classes::of(*this);
  return mapped(first_positions(classes.multi_label ? classes.outputs() : 0),
                [&](Index label) { return classes.threshold(label); });
}
const datasets::Vocabulary& TextClassifier::vocabulary() const {
  return TextModel::of(*this).vocabulary;
}

}  // namespace heed::models
