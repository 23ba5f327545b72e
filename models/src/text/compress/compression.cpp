// A text model's smaller copies.
#include "models/src/text/compress/pruning.h"
#include "models/src/text/fitting.h"
#include "models/src/text/held_out.h"

namespace heed::models {
namespace {

// Of the epochs that training from the start would take.
constexpr double share_of_epochs = 0.5;

std::unique_ptr<TextArchitecture> for_fine_tuning(const TextArchitecture& trained,
                                                  const Settings& chosen,
                                                  const datasets::TextDataset& train) {
  auto tuning = as<TextArchitecture>(trained.clone());
  for (const Setting& setting : tuning->list()) {
    if (setting.role <= Setting::Role::preparation && chosen.contains(setting.name))
      throw SettingError("{} cannot change in the fine-tuning after pruning", setting.name);
  }
  tuning->epochs.reset();
  tuning->choose(chosen);
  tuning->check();
  tuning->check_choices_count(*bundled_model(trained.name).make());
  tuning->adapt_to_size(train.size(), share_of_epochs * tuning->epoch_scale);
  tuning->adapt(train, {});
  return tuning;
}

}  // namespace

Model quantized_text_model(const Model& model) {
  const TextModel& own = TextModel::of(model);
  const auto copy = own.rebuilt(own.architecture().clone(), own.parameters.state());
  copy->quantize();
  return Model(copy);
}

Model pruned_text_model(const Model& model, double fraction, const datasets::TextDataset& train,
                        const datasets::TextDataset& validation, const PruneOptions& options) {
  if (!(fraction > 0 && fraction < 1))
    throw SettingError("the fraction to prune must be above 0 and below 1, not {}", fraction);
  validate(train);
  if (train.empty()) throw Error("pruning needs examples, and there are none");
  const TextModel& own = TextModel::of(model);
  own.architecture().check_input_form(train.has_pairs());
  if (!validation.empty()) own.architecture().check_input_form(validation.has_pairs());
  return Model(own.architecture().pruned(own, {fraction, train, validation, options}));
}

std::shared_ptr<TextModel> TextArchitecture::pruned(const TextModel& model,
                                                    const Pruning& pruning) const {
  const PruneOptions& options = pruning.options;
  const std::shared_ptr<const TextHead> head = model.head->for_fine_tuning(pruning.train);
  const datasets::TextDataset examples = head->renumbered(pruning.train).value_or(pruning.train);
  const StartingPoint start{
      .model = without_weakest_units(model, for_fine_tuning(*this, options.settings, examples),
                                     pruning.fraction, examples, options.seed),
      .has_seen_data = true};
  start.model->head = head;
  if (options.record) start.model->config.record = ready(*options.record);
  const TrainOptions tuning{.model = name,
                            .seed = options.seed,
                            .on_start = options.on_start,
                            .on_step = options.on_step,
                            .on_epoch = options.on_epoch,
                            .should_interrupt = options.should_interrupt};
  fit_text_model(start, examples, pruning.validation, tuning, Run({}));
  auto smaller = start.model->architecture().after_pruning(start.model, pruning.fraction, examples);
  calibrate(*smaller, pruning.validation, tuning);
  return smaller;
}

}  // namespace heed::models
