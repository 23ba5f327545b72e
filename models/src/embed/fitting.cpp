// Fine-tuning an embedder: where it starts, and which epoch it keeps.
#include <heed/datasets/epochs.h>

#include "models/src/embed/embedding_task.h"
#include "models/src/embed/objective.h"
#include "models/src/embed/scoring.h"
#include "models/src/pipeline/statistics.h"
#include "models/src/published/published_model.h"

namespace heed::models {
namespace {

// The encoder already knows much: 5 epochs for 1,000 pairs, 2 for 6,000, and 1 from 22,500.
constexpr double embedder_epoch_scale = 0.5;

// Each batch is the positions of its pairs.
class PairPositions : public datasets::LoaderBase {
 public:
  PairPositions(Index pairs, Index batch_size, std::uint64_t seed)
      : LoaderBase(pairs, batch_size, true, seed) {}

  datasets::detail::BatchIterator<PairPositions, std::vector<Index>> begin() {
    return {*this, start_epoch()};
  }
  std::vector<Index> collate(std::span<const Index> pairs, Index /*epoch*/) const {
    return {pairs.begin(), pairs.end()};
  }
  // PairObjective divides each batch itself.
  void shard(Index /*rank*/, Index /*count*/) {}
};

void adapt_to_pairs(EmbedArchitecture& architecture, const datasets::TextDataset& train) {
  const bool has_scores = train.has_values();
  if (!architecture.loss) architecture.loss = has_scores ? PairLoss::cosent : PairLoss::in_batch;
  if (has_scores && architecture.loss == PairLoss::in_batch) {
    throw SettingError(
        "loss=in-batch takes every pair for a match, but these have scores; use cosent or mse, or "
        "keep the matches and give none as `label_column`");
  }
  if (!has_scores && architecture.loss != PairLoss::in_batch)
    throw SettingError("that loss needs scores; name them with `label_column`, or use in-batch");
  if (has_scores && is_constant(train.values)) {
    throw Error("all {} scores are {}; if every pair is a match, give none as `label_column`",
                train.size(), train.values[0]);
  }
  architecture.adapt_to_size(train.size(), embedder_epoch_scale);
  if (architecture.loss != PairLoss::mse && architecture.batch_size < 2)
    throw SettingError("the loss compares the pairs of a batch, so batch_size must be at least 2");
}

datasets::Vocabulary vocabulary_of_pairs(const datasets::TextDataset& train, Index size) {
  Lines texts = train.texts;
  texts.insert(texts.end(), train.pairs.begin(), train.pairs.end());
  return datasets::Vocabulary::build(texts, {.max_size = size});
}

// All the second texts, if there are two first texts or more for each, as in a FAQ. A held-out
// tenth lacks many of them, and so would be too easy.
Lines repeated_answers(const datasets::TextDataset& train,
                       const datasets::TextDataset& validation) {
  const std::set<std::string_view> questions(train.texts.begin(), train.texts.end());
  std::set<std::string_view> answers(train.pairs.begin(), train.pairs.end());
  if (train.has_values() || 2 * answers.size() > questions.size()) return {};
  answers.insert(validation.pairs.begin(), validation.pairs.end());
  return {answers.begin(), answers.end()};
}

// With its first weights, which `identity` gets a checksum of.
std::shared_ptr<EmbedModel> starting_embedder(const datasets::TextDataset& train,
                                              const Training& training, Metadata& identity) {
  const TrainOptions& options = training.options;
  const std::shared_ptr settled = as<EmbedArchitecture>(training.architecture->clone());
  adapt_to_pairs(*settled, train);
  const auto built = [&](const datasets::Vocabulary& vocabulary) {
    return std::make_shared<EmbedModel>(training.new_config(), settled, vocabulary, options.seed);
  };
  if (training.earlier) {
    const EmbedModel& earlier = EmbedModel::of(*training.earlier);
    for (const Setting& setting : settled->list()) {
      if (setting.is_auto) setting.assign(earlier.config.settings.at(setting.name));
    }
    settled->check();
    auto model = built(earlier.vocabulary);
    model->parameters.load_state(earlier.parameters.state());
    identity[identity_keys::init] = checksum_of(earlier.parameters.state());
    return model;
  }
  if (settled->encoder.is_random()) {
    settled->adopt(nullptr, {});
    auto model = built(vocabulary_of_pairs(train, *settled->encoder.vocabulary_size));
    model->report.plan.summary.emplace_back(random_encoder_note);
    return model;
  }

  PublishedModel published(settled->encoder.from, {options.on_download});
  PublishedBert bert = published.blamed([&] { return read_encoder(published); });
  SentenceHead own;
  // With `pool` and `dense` both chosen, modules that heed lacks are no obstacle.
  const bool replaces_modules = settled->pool && settled->dense == SentenceDense::none;
  try {
    if (bert.sentence) own = read_sentence_head(published.files, bert.options.embedding);
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;  // A download's, or a callback's.
    if (!replaces_modules) {
      throw SettingError(
          "{} cannot be pooled as it was published: {}. To use its encoder alone, set pool and "
          "dense, as in pool=mean dense=none",
          published.name, error.what());
    }
  }
  settled->adopt(&bert, own);
  if (settled->dense == own.dense && settled->dense_width == own.dense_width)
    bert.weights.merge(own.weights);
  auto model = built(bert.vocabulary);
  if (!own.other_prompts.empty()) {
    model->report.plan.summary.push_back(
        fmt::format("The published prompts {} are not used or kept; every text gets {}",
                    detail::quoted_list(own.other_prompts),
                    settled->prompt->empty() ? "none" : "'" + *settled->prompt + "'"));
  }
  copy_published(bert.weights, model->parameters, published.name);
  identity[identity_keys::pretrained] = checksum_of(bert.weights);
  return model;
}

void plan_pairs(EmbedModel& model, const EncodedPairs& train, const EncodedPairs& validation) {
  TrainingPlan& plan = model.report.plan;
  plan.vocabulary_size = model.vocabulary.size();
  plan.train = train.statistics;
  plan.validation = validation.statistics;
  plan.metrics = pair_metrics(!train.scores.empty());
  plan.summary.insert(plan.summary.begin(), {length_summary(plan, "tokens", "text", "cut to",
                                                            *model.architecture().max_length),
                                             vocabulary_summary(plan, "tokens")});
}

}  // namespace

std::shared_ptr<ModelState> fit_embedder(const datasets::TextDataset& train,
                                         const datasets::TextDataset& validation,
                                         const Training& training, const Run& run) {
  if (!validation.empty() && validation.has_values() != train.has_values())
    throw Error("the training and the validation pairs must both have scores, or neither");
  const TrainOptions& options = training.options;
  Metadata identity;
  const std::shared_ptr<EmbedModel> model = starting_embedder(train, training, identity);
  const EmbedArchitecture& settled = model->architecture();
  model->answers = repeated_answers(train, validation);
  const EncodedPairs pairs(*model, train), held_out(*model, validation, {}, model->answers);
  plan_pairs(*model, pairs, held_out);
  TrainingReport& report = model->report;
  const auto evaluate = [&](const OnProgress& on_progress) {
    return score_pairs(*model, validation, held_out, {on_progress, 0, true}).all.metrics();
  };
  optim::Metrics before;
  if (!validation.empty()) {
    before = evaluate(stage_progress(options, "validating"));
    report.plan.summary.push_back("Before training: validation " +
                                  metrics_text(before, report.plan.metrics));
    if (!validation.has_values())
      report.plan.summary.back() +=
          ", among " + counted(std::ssize(held_out.candidates), "candidate");
  }
  if (!begin_training(*model, train, validation, options, run, identity)) {
    report.validation = before;
    return model;
  }

  model->untrained = model->copy();
  PairPositions batches(pairs.size(), *settled.batch_size, options.seed);
  optim::Optimizer optimizer = make_optimizer(*model);
  optim::FitOptions fitting = make_fit_options(*model, options, batches.size(), run, identity);
  fitting.max_loss += 2 * settled.scale;
  const Metric& deciding = report.plan.metrics.back();
  if (!validation.empty())
    validate_by(
        deciding, [&] { return evaluate(interrupt_poll(options)); }, fitting, report);
  record_history(report, optim::fit(model->parameters, optimizer, batches,
                                    PairObjective(*model, pairs), fitting));

  const optim::Metrics& best = report.history.epochs[report.history.best_epoch - 1].validation;
  if (!validation.empty() && best.at(deciding.key) < before.at(deciding.key)) {
    model->parameters.load_state(std::exchange(model->untrained, {})->parameters.state());
    report.history.best_epoch = 0;
    report.validation = before;
    report.advice =
        "No epoch validated as well as the model did before training, so it is unchanged. More "
        "pairs or a lower lr may help";
  }
  return model;
}

}  // namespace heed::models
