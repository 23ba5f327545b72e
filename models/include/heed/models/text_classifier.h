// Text classification, with any of the bundled text models.
#pragma once

#include <heed/models/evaluation.h>
#include <heed/models/model.h>
#include <heed/models/prediction.h>

namespace heed::models {

/// From raw text to a label. It ignores any live tape.
///
///     const auto classifier = TextClassifier::train(data.train, data.validation);
///     classifier.save("runs/reviews");
///     TextClassifier::load("runs/reviews").predict("Not bad at all.").label;
class TextClassifier : public Model {
 public:
  /// Keeps the epoch that validates best; with no validation examples, the last. With a run folder,
  /// it also saves the model there. Data with `label_sets` gives a multi-label model, and data with
  /// `pairs` needs the model "pretrained".
  static TextClassifier train(const datasets::TextDataset& train,
                              const datasets::TextDataset& validation,
                              const TrainOptions& options = {});
  /// A model of another task is an error.
  explicit TextClassifier(Model model);
  /// Opens a folder that `save` or a run wrote, or a published classifier.
  static TextClassifier load(const std::filesystem::path& folder, const LoadOptions& options = {}) {
    return TextClassifier(Model::load(folder, options));
  }

  /// The likeliest label, and the probabilities of all.
  Prediction predict(std::string_view text) const;
  /// Faster than one at a time.
  std::vector<Prediction> predict_all(const std::vector<std::string>& texts) const;
  /// The prediction, with the attention to each token and its saliency.
  Explanation explain(std::string_view text) const;
  /// The same three for a pair of texts, by a model that trained on pairs or by a published one.
  Prediction predict(std::string_view text, std::string_view pair) const;
  std::vector<Prediction> predict_all(const std::vector<std::string>& texts,
                                      const std::vector<std::string>& pairs) const;
  Explanation explain(std::string_view text, std::string_view pair) const;
  /// The limits that a text, or with `is_pair` a pair of texts, reached, in words.
  std::vector<Caveat> caveats(const Prediction& prediction, bool is_pair = false) const;
  /// Scores every row, even those that it has trained on. Labels are matched by name.
  Evaluation evaluate(const datasets::TextDataset& data,
                      const EvaluationOptions& options = {}) const;
  /// The same, and also the scores without those rows.
  TestScores<Evaluation> test(const datasets::TextDataset& data,
                              const EvaluationOptions& options = {}) const;

  /// A copy with int8 weights, in about a quarter of the bytes, which multiplies in integers. It
  /// answers the same after it is saved and loaded.
  TextClassifier quantized() const;
  /// A copy without the `fraction` of its heads, filters, hidden units, attention units and n-grams
  /// that do least for the loss on `train`, and then fine-tuned on it.
  TextClassifier pruned(double fraction, const datasets::TextDataset& train,
                        const datasets::TextDataset& validation,
                        const PruneOptions& options = {}) const;

  /// The classes' names, in the order of `Prediction::probabilities`.
  const std::vector<std::string>& labels() const;
  /// Whether a text may get any number of labels.
  bool is_multi_label() const;
  /// For each label of a multi-label model, the probability above which it is chosen.
  std::vector<double> thresholds() const;
  /// The tokens that it knows.
  const datasets::Vocabulary& vocabulary() const;
};

}  // namespace heed::models
