// The typed face of regression.
#include "models/src/regress/regression.h"
#include "models/src/regress/values.h"
#include "models/src/text/text_task.h"

namespace heed::models {
namespace {

std::vector<ValuePrediction> value_predictions(const TextModel& model, const TextRows& rows) {
  std::vector<ValuePrediction> all;
  model.score(rows, 0, std::ssize(rows.texts), [&](const ScoredTexts& scored) {
    check_sound(scored.outputs);
    for (const double value : Values::of(*model.head).values(scored.outputs))
      all.push_back({value, scored.tokens_cut[all.size() - scored.first]});
  });
  return all;
}

}  // namespace

TextRegressor::TextRegressor(Model model) : Model(std::move(model)) {
  check_task(*this, regression().name, "TextRegressor");
}

TextRegressor TextRegressor::train(const datasets::TextDataset& train,
                                   const datasets::TextDataset& validation,
                                   const TrainOptions& options) {
  return TextRegressor(TextTask::train(regression().name, train, validation, options));
}

ValuePrediction TextRegressor::predict(std::string_view text) const {
  return predict_all({std::string(text)}).front();
}

std::vector<ValuePrediction> TextRegressor::predict_all(const Lines& texts) const {
  return value_predictions(TextModel::of(*this), {texts});
}

ValueExplanation TextRegressor::explain(std::string_view text) const {
  return {TextModel::of(*this).attribution(text, {}, 0), predict(text)};
}

ValuePrediction TextRegressor::predict(std::string_view text, std::string_view pair) const {
  return predict_all({std::string(text)}, {std::string(pair)}).front();
}

std::vector<ValuePrediction> TextRegressor::predict_all(const Lines& texts,
                                                        const Lines& pairs) const {
  return value_predictions(TextModel::of(*this), pair_rows(texts, pairs));
}

ValueExplanation TextRegressor::explain(std::string_view text, std::string_view pair) const {
  return {TextModel::of(*this).attribution(text, pair, 0), predict(text, pair)};
}

RegressionEvaluation TextRegressor::evaluate(const datasets::TextDataset& data,
                                             const EvaluationOptions& options) const {
  RegressionEvaluation scores = evaluate_regressor(TextModel::of(*this), data, options).all;
  check_sound(scores.loss);
  return scores;
}

TestScores<RegressionEvaluation> TextRegressor::test(const datasets::TextDataset& data,
                                                     const EvaluationOptions& options) const {
  auto scores = evaluate_regressor(TextModel::of(*this), data, options, &record());
  check_sound(scores.all.loss);
  return scores;
}

TextRegressor TextRegressor::quantized() const {
  return TextRegressor(quantized_text_model(*this));
}

TextRegressor TextRegressor::pruned(double fraction, const datasets::TextDataset& train,
                                    const datasets::TextDataset& validation,
                                    const PruneOptions& options) const {
  return TextRegressor(pruned_text_model(*this, fraction, train, validation, options));
}

}  // namespace heed::models
