#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/datasets/text_loader.h>

#include <set>

#include "models/src/text/classifier_state.h"
#include "models/src/training.h"

namespace heed::models {
namespace {

using datasets::TextDataset;

void check_trainable(const TextDataset& train) {
  validate(train);
  const std::set<Index> present(train.labels.begin(), train.labels.end());
  if (present.size() < 2) {
    throw Error("training needs examples of two classes or more, but the {} example(s) have {}",
                train.size(), present.size());
  }
}

// `data` with its labels numbered as in `classes`.
TextDataset relabelled(TextDataset data, const std::vector<std::string>& classes) {
  const std::vector<Index> positions = label_positions(data, classes);
  for (Index& label : data.labels) {
    if (positions[label] < 0)
      throw Error("the validation label '{}' is not among the training classes",
                  data.classes[label]);
    label = positions[label];
  }
  data.classes = classes;
  return data;
}

}  // namespace

std::vector<Setting> with_text_settings(std::vector<Setting> own) {
  own.insert(own.end(),
             {
                 whole_setting({"vocabulary_size", "10000", "the most frequent tokens to know"}, 3,
                               100'000'000),
                 whole_setting(
                     {"max_length", "1000", "tokens kept of a text, half from each end; 0 for all"},
                     0, 100'000'000),
                 fraction_setting(
                     {"word_dropout", "0.25", "the share of training tokens read as unknown"}),
             });
  for (Setting& setting : training_settings()) own.push_back(std::move(setting));
  return own;
}

TextClassifier TextClassifier::train(const TextDataset& train, const TextDataset& validation,
                                     const TrainOptions& options) {
  const Settings settings = complete_settings(options.model, options.settings);
  check_trainable(train);
  const ModelConfig config{text_task, options.model, settings, train.classes};
  config_text(config);  // Finds now what would otherwise stop the model from being saved.
  const auto state = std::make_shared<State>(
      config, datasets::Vocabulary::build(train, {.max_size = whole(settings, "vocabulary_size")}),
      options.seed);

  const Index batch_size = whole(settings, "batch_size");
  datasets::TextLoader batches(train, state->vocabulary,
                               {.batch_size = batch_size,
                                .shuffle = true,
                                .seed = options.seed,
                                .max_length = state->max_length,
                                .word_dropout = real(settings, "word_dropout")});
  TrainingReport& report = state->report;
  const auto loss = [&](const datasets::TextBatch& batch) {
    if (is_training()) report.tokens += batch.tokens.values().numel();
    const Tensor logits = state->network(batch.tokens).logits;
    const auto count = static_cast<double>(batch.size());
    const auto correct = sum(eq(argmax(logits, -1), batch.labels)).item<double>();
    return optim::BatchResult{
        cross_entropy(logits, batch.labels), count, {{"accuracy", correct / count}}};
  };

  optim::Optimizer optimizer = make_optimizer(settings, state->parameters);
  for (const auto& [scope, factor] : text_architecture(options.model).rate_settings) {
    optimizer.add_group(state->parameters.all(scope),
                        {.lr = real(settings, "lr") * real(settings, factor)});
  }
  optim::FitOptions fitting = make_fit_options(settings, batches.size(), options.seed);
  fitting.on_step = options.on_step;
  fitting.on_epoch = options.on_epoch;
  if (validation.empty()) {
    report.history = optim::fit(state->parameters, optimizer, batches, loss, fitting);
  } else {
    datasets::TextLoader held_out(relabelled(validation, train.classes), state->vocabulary,
                                  {.batch_size = batch_size, .max_length = state->max_length});
    fitting.maximize = "accuracy";
    report.history = optim::fit(state->parameters, optimizer, batches, held_out, loss, fitting);
  }
  for (const optim::EpochReport& epoch : report.history.epochs)
    report.seconds += epoch.train_seconds;
  return TextClassifier(state);
}

}  // namespace heed::models
