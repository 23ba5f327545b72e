#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>

#include <heed/core/creation.h>

#include <algorithm>
#include <cmath>

#include "models/src/run.h"
#include "models/src/text/augmenting.h"
#include "models/src/text/starting_point.h"
#include "models/src/training.h"

namespace heed::models {
namespace {

using datasets::TextDataset;

constexpr Index short_text_bytes = 400;

// `data` with its labels numbered as in `classes`, which has all that occur.
TextDataset relabelled(TextDataset data, std::vector<std::string> classes) {
  const std::vector<Index> positions = match_labels(data, classes);
  for (Index& label : data.labels) label = positions[label];
  for (std::vector<Index>& labels : data.label_sets) {
    for (Index& label : labels) label = positions[label];
    std::sort(labels.begin(), labels.end());
  }
  data.classes = std::move(classes);
  return data;
}

// [classes]. With one label a text, each class gets the same total weight, and the mean example 1.
// With several, each label's positive examples together weigh as much as its negative ones.
Tensor balancing_weights(const TextDataset& train) {
  const std::vector<Index> counts = class_counts(train);
  const Index present = std::ssize(counts) - std::count(counts.begin(), counts.end(), 0);
  std::vector<float> weights(counts.size());
  std::transform(counts.begin(), counts.end(), weights.begin(), [&](Index count) {
    const Index over = train.is_multi_label() ? train.size() - count : train.size();
    const Index under = train.is_multi_label() ? count : count * present;
    return over == 0 || under == 0 ? 1 : static_cast<float>(over) / static_cast<float>(under);
  });
  return tensor(weights);
}

optim::BatchResult batch_loss(const Tensor& logits, const datasets::TextBatch& batch,
                              const Tensor& class_weights) {
  const auto count = static_cast<double>(batch.size());
  Tensor loss, is_right;
  if (batch.labels.rank() == 1) {
    // A weighted mean within the batch would undo part of the weighting.
    loss = cross_entropy(logits, batch.labels,
                         {.class_weights = class_weights, .reduction = Reduction::sum}) /
           count;
    is_right = eq(argmax(logits, -1), batch.labels);
  } else {
    loss =
        binary_cross_entropy_with_logits(logits, batch.labels, {.positive_weights = class_weights});
    is_right = eq(sum(ne(gt(logits, 0), gt(batch.labels, 0)), -1), 0);
  }
  return {loss,
          count,
          {{"accuracy", sum(is_right).item<double>() / count}},
          batch.tokens.values().numel()};
}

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
  Metadata identity{{"the list of labels", labels.text()},

                    {"the training data", described(train)},
                    {"the validation data", described(validation)},
                    {"balance", options.balance ? "on" : "off"},
                    {"freeze", options.freeze ? "on" : "off"},
                    {"multi-label", config.multi_label ? "on" : "off"}};

  identity.insert(start.sources.begin(), start.sources.end());
  return identity;
}

std::shared_ptr<TextClassifier::State> trained_state(const TextDataset& train,
                                                     const TextDataset& validation,
                                                     const TrainOptions& options, const Run& run) {
  validate(train);
  validate(validation);
  if (validation.is_multi_label() && !train.is_multi_label()) {
    throw Error("the validation data has sets of labels, but the training data has one a text");
  }
  const StartingPoint start = starting_point(train, options);
  TextClassifier::State& state = *start.state;
  Settings& settings = state.config.settings;
  TrainingReport& report = state.report;

  check_shares_a_label(validation, state.config.labels);
  std::optional<TextDataset> copy;
  if (train.classes != state.config.labels) copy = relabelled(train, state.config.labels);
  const TextDataset& examples = copy ? *copy : train;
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
  const Tensor class_weights = options.balance ? balancing_weights(examples) : Tensor();
  copy.reset();

  report.plan.settings = settings;
  report.plan.vocabulary_size = state.vocabulary.size();
  report.plan.parameters = state.parameters.count();
  report.plan.train = batches.statistics();
  report.plan.validation =
      datasets::TextLoader(validation, state.vocabulary, {.max_length = state.max_length})
          .statistics();
  if (options.on_start) options.on_start(report.plan);

  optim::Optimizer optimizer = make_optimizer(settings, state.parameters);
  for (const auto& [name, weights] : state.parameters.all()) {
    const char* factor = name.starts_with("embed.")  ? "embedding_lr_scale"
                         : name.starts_with("pool.") ? "attention_lr_scale"
                                                     : nullptr;
    if (factor != nullptr)
      optimizer.add_group({{name, weights}}, {.lr = real(settings, "lr") * real(settings, factor)});
  }
  optim::FitOptions fitting = make_fit_options(options, settings, batches.size(), run,
                                               run_identity(start, train, validation, options));
  if (options.balance) fitting.max_loss *= max(class_weights).item<double>();
  if (settings.contains("hops"))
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
          .metrics();
    };
  }
  const double noise = lists(settings, "augment", "noise") ? real(settings, "augment_rate") : 0;
  const auto loss = [&](const datasets::TextBatch& batch) {
    Tensor words = state.network.embed(batch.tokens).values();
    if (noise > 0) words = with_noise(words, noise);
    const ClassScores scores =
        state.network.classify(batch.documents.with_values(words), Attention::skip);
    optim::BatchResult result = batch_loss(scores.logits, batch, class_weights);
    if (scores.penalty.defined()) result.loss = result.loss + scores.penalty;
    return result;
  };
  record_history(report, optim::fit(state.parameters, optimizer, batches, loss, fitting));
  return start.state;
}

}  // namespace

TextClassifier TextClassifier::train(const TextDataset& train, const TextDataset& validation,
                                     const TrainOptions& options) {
  text_architecture(options.model);
  return run_training<TextClassifier>(options, [&](const Run& run) {
    return TextClassifier(trained_state(train, validation, options, run));
  });
}

}  // namespace heed::models
