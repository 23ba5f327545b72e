// A classifier's smaller copies.
#include "models/src/pipeline/training.h"
#include "models/src/text/compress/pruning.h"
#include "models/src/text/fitting.h"
#include "models/src/text/updating.h"

namespace heed::models {
namespace {

// Of the epochs that training from the start would take.
constexpr double share_of_epochs = 0.5;

Settings fine_tuning_settings(const TextClassifier::State& model, const Settings& chosen,
                              Index examples) {
  Settings settings = model.config.settings;
  settings["epochs"] = automatic;
  for (const Setting& setting : model.architecture.settings) {
    const std::string& name = setting.info.name;
    const bool is_settled = setting.shapes_model || name == "max_length" ||
                            name == "vocabulary_size" || name == "ngram_order" ||
                            name == "embedding_init";
    if (is_settled && chosen.contains(name))
      throw SettingError("{} cannot change in the fine-tuning after pruning", name);
  }
  for (const auto& [name, value] : chosen) settings[name] = value;
  settings = complete_settings(model.config.model, settings);
  check_changes_count(model.config.model, chosen, settings);
  adapt_to_size(settings, examples, share_of_epochs * model.architecture.epoch_scale);
  return settings;
}

}  // namespace

TextClassifier TextClassifier::quantized() const {
  const std::shared_ptr<State> copy = state().copy();
  copy->parameters.round_to_int8();
  copy->config.int8 = true;
  return TextClassifier(copy);
}

TextClassifier TextClassifier::pruned(double fraction, const datasets::TextDataset& train,
                                      const datasets::TextDataset& validation,
                                      const PruneOptions& options) const {
  if (!(fraction > 0 && fraction < 1))
    throw SettingError("the fraction to prune must be above 0 and below 1, not {}", fraction);
  std::vector<std::string> all = labels();
  match_labels(train, all);
  if (train.empty()) throw Error("pruning needs examples, and there are none");
  if (all != labels())
    throw Error("the data has the label '{}', which the model does not know", all.back());
  if (train.is_multi_label() != is_multi_label()) {
    throw Error("the model gives {}, so the data must too",
                is_multi_label() ? "sets of labels" : "one label a text");
  }
  check_keeps_classes(state().config, train);
  const Settings tuning = fine_tuning_settings(state(), options.settings, train.size());

  const datasets::TextDataset examples = relabelled(train, labels());
  const StartingPoint start{
      pruned_state(state(), {tuning, fraction}, examples, options.seed), {}, {}, true};
  if (options.record) start.state->config.record = ready(*options.record);
  fit_classifier(start, examples, validation,
                 {.model = model(),
                  .seed = options.seed,
                  .balance = state().config.balance,
                  .on_start = options.on_start,
                  .on_step = options.on_step,
                  .on_epoch = options.on_epoch,
                  .should_interrupt = options.should_interrupt},
                 Run({}));
  const bool has_some = state().ngrams && state().ngrams->table().size() > 0;
  return TextClassifier(has_some ? with_fewer_ngrams(*start.state, fraction, examples)
                                 : start.state);
}

}  // namespace heed::models
