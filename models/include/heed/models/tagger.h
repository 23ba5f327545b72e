// Tagging: named entities, chunks, slots or parts of speech.
#pragma once

#include <heed/datasets/tagged_dataset.h>
#include <heed/models/evaluation.h>
#include <heed/models/model.h>

namespace heed::models {

/// The `Model::task` of a Tagger.
inline constexpr const char* tagging_task = "token-classification";

/// A part of a text that a tagger has labelled.
struct Span {
  std::string label;
  std::string text;
  Index begin = 0;  ///< The bytes [begin, end) of the whole text.
  Index end = 0;
  double probability = 0;  ///< Of the least sure of its tokens' tags.
};

/// A span is right if its label and both its ends are. With plain tags each token is a span, so the
/// four shares are equal.
struct TagEvaluation {
  Index examples = 0;
  Index tokens = 0;
  double precision = 0;  ///< These three are over all spans (micro-averaged).
  double recall = 0;
  double f1 = 0;
  /// The share of the tokens with the right tag, once both sides are written as IOB2.
  double accuracy = 0;
  /// Minus the log-probability of a token's right tag, as a mean.
  double loss = 0;
  /// By name. Their `examples` are spans.
  std::vector<ClassMetrics> labels;
  std::vector<std::vector<datasets::TokenSpan>> predictions;  ///< For each example.

  /// "accuracy", "f1", "loss", "precision" and "recall".
  optim::Metrics metrics() const {
    return {{"accuracy", accuracy},
            {"f1", f1},
            {"loss", loss},
            {"precision", precision},
            {"recall", recall}};
  }
};

/// Scores any model's tags, one list for each example of `data`, as seqeval does by default. There
/// is no loss.
TagEvaluation tag_scores(const datasets::TaggedDataset& data,
                         const std::vector<std::vector<std::string>>& predicted);

/// From raw text to labelled spans. It ignores any live tape.
///
///     const auto data = prepare_splits(read_tagged("conll2003"));
///     const auto tagger = Tagger::train(data.train, data.validation);
///     for (const Span& span : tagger.predict("Ada Lovelace lived in London.")) show(span.label);
class Tagger : public Model {
 public:
  /// The model is "bilstm-crf" or "pretrained". It keeps the epoch with the best validation F1;
  /// with no validation examples, the last. With a run folder, it also saves the model there.
  static Tagger train(const datasets::TaggedDataset& train,
                      const datasets::TaggedDataset& validation,
                      const TrainOptions& options = {.model = "bilstm-crf"});
  /// A model of another task is an error.
  explicit Tagger(Model model);
  /// As `Model::load`, so it also opens a published model such as "dslim/bert-base-NER".
  static Tagger load(const std::filesystem::path& folder, const LoadOptions& options = {}) {
    return Tagger(Model::load(folder, options));
  }

  /// Those that a span may have, such as "PER".
  const std::vector<std::string>& labels() const;

  /// The spans in their order. The text may have any length, and none of it is cut.
  std::vector<Span> predict(std::string_view text) const;
  /// Faster than one at a time.
  std::vector<std::vector<Span>> predict_all(const std::vector<std::string>& texts) const;
  /// A tag for each of your own tokens: IOB2, or plain if the model's are.
  std::vector<std::string> tag(const std::vector<std::string>& tokens) const;

  /// Scores every example, even those that it has trained on.
  TagEvaluation evaluate(const datasets::TaggedDataset& data,
                         const EvaluationOptions& options = {}) const;
  /// The same, and also the scores without those examples.
  TestScores<TagEvaluation> test(const datasets::TaggedDataset& data,
                                 const EvaluationOptions& options = {}) const;

  /// As `TextClassifier::quantized`.
  Tagger quantized() const;
};

}  // namespace heed::models
