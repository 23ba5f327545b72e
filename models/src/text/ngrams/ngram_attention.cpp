#include "models/src/text/ngrams/ngram_attention.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>

#include "models/src/pipeline/training.h"
#include "models/src/text/ngrams/ngram_branch.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

// N-grams times outputs: 64 MB.
constexpr Index most_ngram_weights = 1 << 24;

// For each text, the first that has the same tokens.
std::vector<Index> first_equals(const std::vector<TokenIds>& texts) {
  std::map<std::reference_wrapper<const TokenIds>, Index, std::less<TokenIds>> seen;
  std::vector<Index> firsts(texts.size());
  for (Index i = 0; i < std::ssize(texts); ++i) firsts[i] = seen.emplace(texts[i], i).first->second;
  return firsts;
}

// The regression fits its own rows perfectly, so beside it the network would learn nothing. Each
// learns alone, and only `predict` joins them.
struct NgramNetwork : TextNetwork {
  NgramNetwork(std::unique_ptr<TextNetwork> its_reader, NgramBranch its_branch,
               NgramSettings its_settings, Index its_outputs)
      : reader(std::move(its_reader)),
        branch(std::move(its_branch)),
        settings(its_settings),
        outputs(its_outputs) {}

  Sequences embed(const Sequences& tokens) const override { return reader->embed(tokens); }
  ClassScores classify(const datasets::Documents& words, Attention attention) const override {
    return reader->classify(words, attention);
  }

  ClassScores predict(const std::vector<TextInput>& inputs, Attention attention) const override {
    const datasets::Documents ids = ids_of(inputs);
    const Tensor words = embed(ids.sentences).values() + branch.evidence(ids.joined());
    ClassScores scores = classify(ids.with_values(words), attention);
    scores.logits =
        (1 - settings.weight) * scores.logits + settings.weight * branch.logits(ids.joined());
    return scores;
  }

  SideInput solve(TextModel& model, const Lesson& lesson) override {
    const auto texts = model.architecture().encoded(lesson.examples, model.vocabulary);
    HeldOutRatios ratios =
        branch.fit(texts, model.head->linear_targets(lesson.examples),
                   {settings.cost, settings.min_count, lesson.options.seed,
                    lesson.began_in_release_1 ? first_equals(texts) : copy_groups(lesson.examples),
                    lesson.has_seen_examples, stage_progress(lesson.options, "weighting n-grams")});
    TrainingPlan& plan = model.report.plan;
    plan.ngrams = branch.table().size();
    if (plan.ngrams > 0)
      plan.summary.push_back("Regression on " + detail::counted(plan.ngrams, "n-gram"));
    return [this, held_out = std::move(ratios)](const datasets::TextBatch& batch) {
      return branch.evidence(batch.tokens, batch.examples, held_out);
    };
  }

  SideInput side_input() const override {
    return [this](const datasets::TextBatch& batch) { return branch.evidence(batch.tokens); };
  }

  Index values_per_token() const override { return outputs; }  // A ratio for each.

  std::vector<ExplainedNgram> ngrams(const Sequences& tokens, const Tensor& slope) const override {
    const std::vector<NgramTable::Match> matches = branch.table().find(token_ids(tokens)[0]);
    const std::vector<Index> rows = mapped(matches, &NgramTable::Match::row);
    const auto added =
        sum(branch.logits_of(rows) * (settings.weight * slope), -1).to_vector<double>();
    std::vector<ExplainedNgram> all(matches.size());
    for (std::size_t i = 0; i < matches.size(); ++i)
      all[i] = {matches[i].first_token, matches[i].end_token, added[i]};
    return all;
  }

  std::unique_ptr<TextNetwork> reader;
  NgramBranch branch;
  NgramSettings settings;
  Index outputs;
};

NgramBranch& branch_of(const TextModel& model) {
  return static_cast<NgramNetwork&>(*model.network).branch;
}

NamedTensors without_branch(NamedTensors weights) {
  std::erase_if(weights, [](const auto& named) { return named.first.starts_with("ngrams."); });
  return weights;
}

}  // namespace

NgramArchitecture::NgramArchitecture() {
  embedding = 128;
  hidden = 64;
  layers = 1;
  vocabulary_size = 50'000;
  starts_from_cooccurrence = true;
  embedding_lr_scale = 0.3;
  attention_lr_scale = 1;
  dropout = 0.3;
  lr = 0.003;
  epoch_scale = 1.5;
}

void NgramArchitecture::declare(SettingList& list) {
  list.add("ngram_order", ngram.order, integers(1, NgramTable::longest),
           "tokens in the longest n-gram")
      .prepares_model();
  list.add("ngram_min_count", ngram.min_count, integers(1, 1'000'000),
           "training texts that an n-gram must be in");
  list.add("ngram_cost", ngram.cost, positive_numbers(),
           "the regression's C; less keeps its weights smaller");
  list.add("ngram_weight", ngram.weight, fractions(), "the regression's share of the logits");
  BiGRUArchitecture::declare(list);
}

void NgramArchitecture::use_demo_sizes() {
  BiGRUArchitecture::use_demo_sizes();
  epochs = 2;
}

void NgramArchitecture::prepare(Preparation& preparation) {
  BiGRUArchitecture::prepare(preparation);
  const datasets::Vocabulary& vocabulary = *preparation.vocabulary;
  if (vocabulary.size() > NgramTable::largest_vocabulary) {
    throw SettingError("n-grams need a vocabulary of at most {}, not {}; lower vocabulary_size",
                       NgramTable::largest_vocabulary, vocabulary.size());
  }
  NgramTable own = NgramTable::counted_in(
      encoded(preparation.train, vocabulary),
      {ngram.order, ngram.min_count, most_ngram_weights / preparation.head.outputs()});
  if (preparation.keeps_all_outputs && preparation.update != Update::all_old_rows) {
    own = own.joined_with(branch_of(*preparation.earlier).table());
  } else {
    preparation.adopt_weights.emplace_back(
        [](TextModel& model) { branch_of(model).clear_regression(); });
  }
  table = std::make_shared<NgramTable>(std::move(own));
}

std::unique_ptr<TextNetwork> NgramArchitecture::build(const nn::Scope& scope,
                                                      const datasets::Vocabulary& vocabulary,
                                                      const TextHead& head) const {
  std::unique_ptr<TextNetwork> reader = BiGRUArchitecture::build(scope, vocabulary, head);
  return std::make_unique<NgramNetwork>(
      std::move(reader),
      NgramBranch(scope / "ngrams", table, {head.outputs(), head.is_softmax(), embedding}), ngram,
      head.outputs());
}

Lines NgramArchitecture::solved_parameters() const {
  return {"ngrams.ratios", "ngrams.weight", "ngrams.bias"};
}

void NgramArchitecture::inherit_weights(TextModel& model, const TextModel& earlier,
                                        NamedTensors old, const std::vector<Index>& kept) const {
  // A class's ratios are against all the others, so they mean nothing once some are gone.
  if (std::ssize(kept) == earlier.head->outputs()) branch_of(model).inherit(branch_of(earlier));
  BiGRUArchitecture::inherit_weights(model, earlier, without_branch(std::move(old)), kept);
}

// The labels decide which n-grams stay, and would reach a network that trained afterwards.
std::shared_ptr<TextModel> NgramArchitecture::after_pruning(
    std::shared_ptr<TextModel> model, double fraction,
    const datasets::TextDataset& examples) const {
  if (table->size() == 0) return model;
  const Tape unrecorded({.record = false});
  auto fewer = as<NgramArchitecture>(clone());
  fewer->table = std::make_shared<NgramTable>(branch_of(*model).strongest(
      PruningPlan{fraction}.fewer(table->size()), encoded(examples, model->vocabulary)));
  std::shared_ptr<TextModel> smaller = model->rebuilt(std::move(fewer), model->config.seed);
  branch_of(*smaller).inherit(branch_of(*model));
  for (const auto& [part, weights] : without_branch(model->parameters.state()))
    smaller->parameters.at(part).assign(weights);
  smaller->report = model->report;
  return smaller;
}

void NgramArchitecture::save_files(const std::filesystem::path& folder) const {
  table->save(folder / ngrams_file);
}
void NgramArchitecture::load_files(const StoredModel& stored) {
  table = std::make_shared<NgramTable>(NgramTable::load(stored.file(ngrams_file)));
}

BundledModel ngram_attention_model() {
  return {"ngram-attention",
          "A BiGRU with attention that reads weighted n-grams, and a regression on them",
          defaults_of<NgramArchitecture>,
          {ngrams_file}};
}

}  // namespace heed::models
