#pragma once

#include <heed/models/text_classifier.h>

#include "models/src/pipeline/weights.h"
#include "models/src/store/model_files.h"
#include "models/src/text/architecture.h"
#include "models/src/text/ngrams/ngram_branch.h"

namespace heed::models {

struct TextClassifier::State {
  // The table counts only for a model with n-gram settings.
  State(ModelConfig its_config, datasets::Vocabulary its_vocabulary, NgramTable table,
        const WeightSource& weights);
  static std::shared_ptr<State> load(const std::filesystem::path& folder);
  // With weights of its own, and no report.
  std::shared_ptr<State> copy() const;

  // Before any cut.
  datasets::Document encode(std::string_view text) const;
  // [tokens, embedding]: the word vectors, plus any n-grams' evidence.
  Tensor embed(const datasets::Documents& ids) const;
  // The network's scores for the vectors `words` of `ids`, joined with any n-grams'.
  ClassScores classify(const datasets::Documents& ids, const Tensor& words,
                       Attention attention) const;
  // From logits [batch, classes].
  std::vector<Prediction> predictions(const Tensor& logits) const;
  // Calls visit(position, prediction) for `count` texts from `first`, in order, a batch at a time.
  // It never records or drops out, whatever tape the caller has.
  void predict_each(std::span<const std::string> texts, Index first, Index count,
                    const std::function<void(Index, Prediction&&)>& visit) const;
  // Scores that are not finite give a loss that is not. Only `record` can give an overlap.
  TestScores<Evaluation> evaluate(const datasets::TextDataset& data,
                                  const EvaluationOptions& options,
                                  const datasets::RowRecord* record = nullptr) const;

  ModelConfig config;
  const TextArchitecture& architecture;
  datasets::Vocabulary vocabulary;
  nn::Parameters parameters;
  TextNetwork network;
  std::optional<NgramBranch> ngrams;
  Index max_length;
  datasets::Keep keep;
  TrainingReport report;
};

// As a model with these settings reads them.
std::vector<TokenIds> encoded_texts(const datasets::TextDataset& data,
                                    const datasets::Vocabulary& vocabulary,
                                    const Settings& settings);

// An error for a score that is not a number.
void check_sound(double score);

// For each class of `data`, the position of that name in `labels`. Names that are missing from it
// are added if they have examples, and are otherwise -1.
std::vector<Index> match_labels(const datasets::TextDataset& data,
                                std::vector<std::string>& labels);

// `data` with its labels numbered as in `classes`, which has all that occur.
datasets::TextDataset relabelled(datasets::TextDataset data, std::vector<std::string> classes);

}  // namespace heed::models
