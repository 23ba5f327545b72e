// What every architecture for texts has, whatever the task makes of its outputs.
#pragma once

#include <heed/datasets/word_vectors.h>
#include <heed/models/display.h>

#include "models/src/pipeline/training.h"
#include "models/src/text/augmentation.h"
#include "models/src/text/compress/units.h"
#include "models/src/text/network.h"
#include "models/src/text/ngrams/ngram_table.h"

namespace heed::models {

// How new training data stands to that of the model which it updates.
enum class Update {
  new_rows,
  some_old_rows,
  all_old_rows,  // Or nearly all, so whatever was learnt from them can be learnt again.
};

Update kind_of_update(const datasets::RowRecord& earlier, const datasets::TextDataset& train);

// One training of a run.
struct Course {
  const datasets::TextDataset &train, &validation;
  std::shared_ptr<const TextHead> head;
  const Training& training;
  const TextModel* earlier;
  const Run& run;
  Stage stage;
  TrainingReport so_far;  // The work of any teacher, and how many rows it labelled.
};

// The arguments of `TextClassifier::pruned`.
struct Pruning {
  double fraction;
  const datasets::TextDataset &train, &validation;
  const PruneOptions& options;
};

// What a new model is made from. `TextArchitecture::prepare` fills in the second half.
struct Preparation {
  const datasets::TextDataset& train;
  const TrainOptions& options;
  const TextHead& head;
  const TextModel* earlier;
  Update update;
  bool keeps_all_outputs;  // Of `earlier`.
  // The newest, unless `earlier` or a resumed run began with others.
  datasets::TokenRules token_rules = datasets::TokenRules::v2;

  std::optional<datasets::Vocabulary> vocabulary = {};
  std::optional<datasets::WordVectors> vectors = {};
  Metadata identity = {};  // What it drew on, for a checkpoint to compare.
  // These change the random weights: before any of `earlier` take their place, and afterwards.
  std::function<void(TextModel&)> initialise = {};
  std::vector<std::function<void(TextModel&)>> adopt_weights = {};
};

// What one example or input is. Only a published model that does not say takes both.
enum class InputForm { texts, pairs, both };

// The parameters under `scope` learn at `lr_scale` times the rate.
struct ParameterGroup {
  std::string scope;
  double lr_scale;
};

class TextArchitecture : public Architecture {
 public:
  void declare(SettingList& list) override;

  // Throws unless it can go on from the model of `init` with the rows `train`.
  virtual void check_update(const Training& /*training*/,
                            const datasets::TextDataset& /*train*/) const {}
  // By default, these learn by gradient, with the help of all the functions below.
  virtual std::shared_ptr<TextModel> train(const Course& course) const;
  virtual std::shared_ptr<TextModel> pruned(const TextModel& model, const Pruning& pruning) const;

  // Replaces each "auto" that depends on the data's size.
  virtual void adapt(const datasets::TextDataset& train, const TrainOptions& options);
  // Chooses the tokens, and replaces any other "auto".
  virtual void prepare(Preparation& preparation) = 0;
  virtual std::unique_ptr<TextNetwork> build(const nn::Scope& scope,
                                             const datasets::Vocabulary& vocabulary,
                                             const TextHead& head) const = 0;
  virtual std::vector<ParameterGroup> parameter_groups() const;
  // The scopes that `TrainOptions::freeze` keeps, and the parameters that never have a gradient.
  virtual Lines word_vector_scopes() const { return {embedding_weight}; }
  virtual Lines solved_parameters() const { return {}; }
  // The most that its network's penalty adds to the loss.
  virtual double largest_penalty() const { return 0; }
  virtual InputForm input_form() const { return InputForm::texts; }
  // A SettingError unless it takes that form.
  void check_input_form(bool is_pair) const;
  // The tokens kept of a text, or of both texts of a pair, which share `max_length` with the
  // separator.
  Index length_limit(const datasets::Vocabulary& vocabulary, bool is_pair) const;
  // Whether it needs the letters of tokens, beside their ids.
  virtual bool reads_spelling() const { return false; }
  virtual std::string token_name() const { return "tokens"; }

  // Whether a training is long and free enough to learn again all that `earlier` knew.
  virtual bool can_relearn(const TextArchitecture& earlier, const TrainOptions& options) const;
  // Copies the weights `old` of `earlier`, whose outputs at the positions `kept` come first.
  virtual void inherit_weights(TextModel& model, const TextModel& earlier, NamedTensors old,
                               const std::vector<Index>& kept) const;

  // Lowers its sizes, and says which weights belong to each unit.
  virtual void prune(PruningPlan& plan) = 0;
  // Whatever else is removed, once the pruned model has been fine-tuned on `examples`.
  virtual std::shared_ptr<TextModel> after_pruning(
      std::shared_ptr<TextModel> model, double /*fraction*/,
      const datasets::TextDataset& /*examples*/) const {
    return model;
  }

  // Those of `BundledModel::extra_files`.
  virtual void save_files(const std::filesystem::path& /*folder*/) const {}
  virtual void load_files(const StoredModel& /*stored*/) {}

  // Whether transformers has its like. If so, this is `ModelState::export_files`.
  virtual bool can_export() const { return false; }
  virtual Lines export_files(const TextModel& /*model*/,
                             const std::filesystem::path& /*folder*/) const {
    return {};
  }

  // The texts' ids, cut to `max_length`.
  std::vector<TokenIds> encoded(const datasets::TextDataset& data,
                                const datasets::Vocabulary& vocabulary) const;

  double dropout = 0.5;
  Index max_length = 1000;
  datasets::Keep keep = datasets::Keep::both;
  Auto<double> word_dropout;
  Augment augment;
  double adversarial = 0;
  double embedding_lr_scale = 3;
  // At the full rate, the attention collapses onto single words within 100 steps.
  double attention_lr_scale = 0.25;

  bool has_pooling = true;  // Under the scope "pool".
  bool reads_sentences = false;
  double epoch_scale = 1;  // Multiplies the automatic number of epochs.
};

// The most frequent tokens of the training data, after those of any earlier model.
datasets::Vocabulary learnt_vocabulary(const Preparation& preparation, Index size,
                                       datasets::TokenUnit unit);

// A published classifier or regressor as it is, as a `pretrained` model of the task `task_id`.
std::shared_ptr<TextModel> published_text_model(const std::string& task_id,
                                                const PublishedModel& source,
                                                PublishedBert published,
                                                std::shared_ptr<const TextHead> head);

// All that are bundled.
std::vector<BundledModel> text_architectures();

}  // namespace heed::models
