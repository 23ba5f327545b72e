#include "models/src/text/fitting.h"

#include <heed/autograd/reductions.h>

#include <algorithm>
#include <cmath>

#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/training.h"
#include "models/src/text/augmentation.h"
#include "models/src/text/objective.h"

namespace heed::models {
namespace {

using datasets::TextDataset;

constexpr Index short_text_bytes = 400;

void check_shares_a_label(const TextDataset& validation, const std::vector<std::string>& known) {
  std::vector<std::string> all = known;
  match_labels(validation, all);
  const std::vector<Index> counts = class_counts(validation);
  const Index unknown = std::ssize(all) - std::ssize(known);
  if (unknown > 0 &&
      unknown == std::ranges::count_if(counts, [](Index count) { return count > 0; })) {
    throw Error(
        "the validation data's labels, such as '{}', are not the training data's, such as '{}'",
        all.back(), known[0]);
  }
}

// For each text, the first that has the same tokens.
std::vector<Index> first_equals(const std::vector<TokenIds>& texts) {
  std::map<std::reference_wrapper<const TokenIds>, Index, std::less<TokenIds>> seen;
  std::vector<Index> firsts(texts.size());
  for (Index i = 0; i < std::ssize(texts); ++i) firsts[i] = seen.emplace(texts[i], i).first->second;
  return firsts;
}

// A short text has no words to spare.
void adapt_word_dropout(Settings& settings, const TextDataset& train) {
  if (settings.at("word_dropout") != automatic) return;
  Index bytes = 0;
  for (const std::string& text : train.texts) bytes += std::ssize(text);
  settings["word_dropout"] = bytes < short_text_bytes * train.size() ? "0.1" : "0.25";
}

// What decides the run's result.
Metadata run_identity(const StartingPoint& start, const TextDataset& train,
                      const TextDataset& validation, const TrainOptions& options) {
  const ModelConfig& config = start.state->config;
  Checksum labels;
  for (const std::string& label : config.labels) labels.add(label);
  Metadata identity{{identity_keys::labels, labels.text()},
                    {identity_keys::train, described(train)},
                    {identity_keys::validation, described(validation)},
                    {identity_keys::balance, options.balance ? "on" : "off"},
                    {identity_keys::freeze, options.freeze ? "on" : "off"},
                    {identity_keys::multi_label, config.multi_label ? "on" : "off"}};
  identity.insert(start.identity.begin(), start.identity.end());
  return identity;
}

optim::Optimizer optimizer_by_part(const Settings& settings, const nn::Parameters& parameters) {
  optim::Optimizer optimizer = make_optimizer(settings, parameters);
  for (const auto& [name, weights] : parameters.all()) {
    const std::string part = name.substr(0, name.find('.'));
    const std::string factor = part == "embed"                    ? "embedding_lr_scale"
                               : part == "pool"                   ? "attention_lr_scale"
                               : part == "dense" || part == "out" ? "output_lr_scale"
                                                                  : "";
    if (settings.contains(factor))
      optimizer.add_group({{name, weights}}, {.lr = real(settings, "lr") * real(settings, factor)});
  }
  return optimizer;
}

}  // namespace

void fit_classifier(const StartingPoint& start, const TextDataset& train,
                    const TextDataset& validation, const TrainOptions& options, const Run& run,
                    Stage stage) {
  TextClassifier::State& state = *start.state;
  Settings& settings = state.config.settings;
  TrainingReport& report = state.report;

  validate(validation);
  if (validation.is_multi_label() && !train.is_multi_label()) {
    throw Error("the validation data has sets of labels, but the training data has one a text");
  }
  check_shares_a_label(validation, state.config.labels);
  std::optional<TextDataset> copy;
  if (train.classes != state.config.labels) copy = relabelled(train, state.config.labels);
  const TextDataset& examples = copy ? *copy : train;
  state.config.label_counts = class_counts(examples);
  adapt_to_size(settings, train.size(), state.architecture.epoch_scale);
  adapt_word_dropout(settings, train);
  datasets::TextLoader batches(examples, state.vocabulary,
                               {.batch_size = whole(settings, "batch_size"),
                                .shuffle = true,
                                .seed = options.seed,
                                .max_length = state.max_length,
                                .keep = state.keep,
                                .word_dropout = real(settings, "word_dropout"),
                                .sentences = state.architecture.reads_sentences,
                                .augmentation = chosen_augmentation(settings, start.vectors)});
  Objective objective{state.network, options.balance ? balancing_weights(examples) : Tensor(),
                      lists(settings, "augment", "noise") ? real(settings, "augment_rate") : 0,
                      real(settings, "adversarial")};
  // The regression fits its own rows perfectly, so beside it the network would learn nothing. Each
  // learns alone, and only validation and prediction join them.
  if (state.ngrams) {
    const std::vector<TokenIds> texts = encoded_texts(examples, state.vocabulary, settings);
    HeldOutRatios ratios =
        state.ngrams->fit(texts, examples,
                          {real(settings, "ngram_cost"), whole(settings, "ngram_min_count"),
                           options.seed, objective.class_weights,
                           run.began_in_release_1() ? first_equals(texts) : copy_groups(examples),
                           start.has_seen_data, interrupt_poll(options)});
    objective.evidence = [&state, held_out = std::move(ratios)](const datasets::TextBatch& batch) {
      return state.ngrams->evidence(batch.tokens, batch.examples, held_out);
    };
    report.plan.ngrams = state.ngrams->table().size();
  }
  copy.reset();

  report.plan.settings = settings;
  report.plan.vocabulary_size = state.vocabulary.size();
  for (const auto& [name, weights] : state.parameters.state())
    report.plan.parameters += weights.numel();
  report.plan.train = batches.statistics();
  report.plan.validation =
      datasets::TextLoader(validation, state.vocabulary, {.max_length = state.max_length})
          .statistics();
  if (options.on_start) options.on_start(report.plan);
  if (whole(settings, "epochs") == 0) {
    run.checkpoints({}, Stage::none);
    return;
  }

  state.config.record = ready(with_rows(state.config.record.get(), train, validation));
  optim::Optimizer optimizer = optimizer_by_part(settings, state.parameters);
  optim::FitOptions fitting =
      make_fit_options(options, settings, batches.size(), run,
                       run_identity(start, train, validation, options), stage);
  if (options.balance) fitting.max_loss *= max(objective.class_weights).item<double>();
  if (is(settings, "pool", "multi-hop"))
    fitting.max_loss += real(settings, "hop_penalty") * std::pow(real(settings, "hops"), 2);
  if (!validation.empty()) {
    report.chosen_by = options.balance            ? "macro_f1"
                       : state.config.multi_label ? "micro_f1"
                                                  : "accuracy";
    fitting.maximize = report.chosen_by;
    fitting.evaluate = [&] {
      return state
          .evaluate(validation,
                    {.on_progress = interrupt_poll(options), .mistakes = 0, .across_ranks = true})
          .all.metrics();
    };
  }
  record_history(report, optim::fit(state.parameters, optimizer, batches, objective, fitting));
}

}  // namespace heed::models
