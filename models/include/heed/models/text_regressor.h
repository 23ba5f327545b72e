// Regression on texts, with any of the bundled text models: star ratings, scores or prices.
#pragma once

#include <heed/models/evaluation.h>
#include <heed/models/model.h>
#include <heed/models/prediction.h>

namespace heed::models {

/// The `Model::task` of a TextRegressor.
inline constexpr const char* regression_task = "text-regression";

/// A regressor's answer for one text.
struct ValuePrediction {
  double value = 0;
  /// Tokens that were not read, because the text is longer than `max_length`.
  Index tokens_cut = 0;
};

/// A regressor's answer, and its reasons. Saliency is in the units of the values.
struct ValueExplanation : Attribution {
  ValuePrediction prediction;
};

/// How near a regressor's answers are to the true values.
struct RegressionEvaluation {
  Index examples = 0;
  double mae = 0;   ///< The mean absolute error.
  double rmse = 0;  ///< The root mean squared error.
  /// The correlation of the values; 0 if either side is constant.
  double pearson = 0;
  /// That of their ranks. Ties share their mean rank.
  double spearman = 0;
  /// The mean squared error over the variance of the training values.
  double loss = 0;
  /// The RMSE of always answering the mean of the training values.
  double baseline_rmse = 0;
  std::vector<double> predictions;  ///< One for each example.

  /// "loss", "mae", "pearson", "rmse" and "spearman".
  optim::Metrics metrics() const {
    return {
        {"loss", loss}, {"mae", mae}, {"pearson", pearson}, {"rmse", rmse}, {"spearman", spearman}};
  }
};

/// From raw text to a number. It ignores any live tape.
///
///     const auto data = prepare_splits(read_texts("reviews.csv", {.numeric_labels = true}));
///     const auto regressor = TextRegressor::train(data.train, data.validation, {.model = "cnn"});
///     regressor.predict("Not bad at all.").value;
class TextRegressor : public Model {
 public:
  /// The data needs `values`. It keeps the epoch with the lowest validation RMSE; with no
  /// validation examples, the last. With a run folder, it also saves the model there.
  static TextRegressor train(const datasets::TextDataset& train,
                             const datasets::TextDataset& validation,
                             const TrainOptions& options = {});
  /// A model of another task is an error.
  explicit TextRegressor(Model model);
  /// Opens a folder that `save` or a run wrote, or a published regressor or reranker.
  static TextRegressor load(const std::filesystem::path& folder, const LoadOptions& options = {}) {
    return TextRegressor(Model::load(folder, options));
  }

  /// The value is not clamped to the range of the training data.
  ValuePrediction predict(std::string_view text) const;
  /// Faster than one at a time.
  std::vector<ValuePrediction> predict_all(const std::vector<std::string>& texts) const;
  /// The prediction, with the attention to each token and its saliency.
  ValueExplanation explain(std::string_view text) const;
  /// The same three for a pair of texts, by a model that trained on pairs or by a published one.
  ValuePrediction predict(std::string_view text, std::string_view pair) const;
  std::vector<ValuePrediction> predict_all(const std::vector<std::string>& texts,
                                           const std::vector<std::string>& pairs) const;
  ValueExplanation explain(std::string_view text, std::string_view pair) const;
  /// Scores every row, even those that it has trained on.
  RegressionEvaluation evaluate(const datasets::TextDataset& data,
                                const EvaluationOptions& options = {}) const;
  /// The same, and also the scores without those rows.
  TestScores<RegressionEvaluation> test(const datasets::TextDataset& data,
                                        const EvaluationOptions& options = {}) const;

  /// As `TextClassifier::quantized`.
  TextRegressor quantized() const;
  /// As `TextClassifier::pruned`.
  TextRegressor pruned(double fraction, const datasets::TextDataset& train,
                       const datasets::TextDataset& validation,
                       const PruneOptions& options = {}) const;
};

}  // namespace heed::models
