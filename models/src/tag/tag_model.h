// What stands behind a Tagger.
#pragma once

#include <heed/models/tagger.h>

#include "models/src/pipeline/model_state.h"
#include "models/src/tag/architecture.h"

namespace heed::models {

class Run;
struct Training;

// A model's answer for some words.
struct TaggedWords {
  TokenSpans spans;
  std::vector<double> probabilities;  // One for each span.
  double loss = 0;                    // Summed over the words.
};

class TagModel final : public ModelState {
 public:
  TagModel(ModelConfig its_config, const std::shared_ptr<const TagArchitecture>& its_architecture,
           TagSet its_tags, datasets::Vocabulary its_vocabulary, datasets::WordRules its_rules,
           const WeightSource& weights);
  static std::shared_ptr<TagModel> load(const StoredModel& stored);
  static const TagModel& of(const Model& model) {
    return static_cast<const TagModel&>(model.state());
  }

  const TagArchitecture& architecture() const {
    return static_cast<const TagArchitecture&>(ModelState::architecture());
  }
  Json save_parts(const std::filesystem::path& staging) const override;
  Lines export_files(const std::filesystem::path& staging) const override;

  // Runs of any length. The loss needs their `expected` spans. `on_progress` counts runs.
  std::vector<TaggedWords> tag(std::span<const WordRun> runs,
                               std::span<const TokenSpans> expected = {},
                               const std::function<void(Index done)>& on_progress = {}) const;
  // For raw texts.
  std::vector<std::vector<Span>> predict(std::span<const std::string> texts) const;

  // The spans of each example. It is an error if its tags are of another kind than the model's.
  std::vector<TokenSpans> spans_in(const datasets::TaggedDataset& data) const;
  // How many of those start or end within a word, so that `predict` cannot give them.
  Index spans_within_words(const datasets::TaggedDataset& data) const;
  TestScores<TagEvaluation> evaluate(const datasets::TaggedDataset& data,
                                     const EvaluationOptions& options,
                                     const datasets::RowRecord* record = nullptr) const;

  TagSet tags;
  datasets::Vocabulary vocabulary;
  datasets::WordRules rules;
  std::unique_ptr<TagNetwork> network;
};

std::vector<Metric> tag_metrics();

std::shared_ptr<TagModel> fit_tagger(const datasets::TaggedDataset& train,
                                     const datasets::TaggedDataset& validation,
                                     const Training& training, const Run& run);

}  // namespace heed::models
