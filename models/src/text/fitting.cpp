#include "models/src/text/fitting.h"

#include "models/src/text/held_out.h"
#include "models/src/text/objective.h"

namespace heed::models {
namespace {

using datasets::TextDataset;
using detail::counted;

// Puts the plan in words, around whatever the architecture and the head have said.
void summarise(TrainingPlan& plan, const TextArchitecture& architecture, Stage stage) {
  const std::string unit = architecture.token_name();
  const char* const example = architecture.input_form() == InputForm::pairs ? "pair" : "text";
  Lines& lines = plan.summary;
  lines.insert(lines.begin(),
               {length_summary(plan, unit, example, "cut to", architecture.max_length),
                vocabulary_summary(plan, unit)});
  if (stage == Stage::student)
    lines.push_back("A second model also learns from " +
                    counted(plan.model_labelled, "model-labelled text") +
                    ", of which the first is sure");
  if (plan.new_tokens == 0 && plan.new_labels.empty()) return;
  lines.push_back("Added to the first model: " +
                  counted(plan.new_tokens, "new " + unit.substr(0, unit.size() - 1)));
  if (plan.new_labels.empty()) return;
  lines.back() += fmt::format(" and {}: {}", counted(std::ssize(plan.new_labels), "new label"),
                              detail::quoted_list(plan.new_labels));
}

// Each parameter is a group of its own, in the order of the names, as checkpoints have them.
optim::Optimizer grouped_optimizer(const TextModel& model) {
  optim::Optimizer optimizer = make_optimizer(model);
  const std::vector<ParameterGroup> groups = model.architecture().parameter_groups();
  for (const auto& [name, weights] : model.parameters.all()) {
    for (const ParameterGroup& group : groups) {
      if (name.starts_with(group.scope + "."))
        optimizer.add_group({{name, weights}}, {.lr = model.architecture().lr * group.lr_scale});
    }
  }
  return optimizer;
}

}  // namespace

void fit_text_model(const StartingPoint& start, const TextDataset& train,
                    const TextDataset& validation, const TrainOptions& options, const Run& run,
                    Stage stage) {
  TextModel& model = *start.model;
  const TextArchitecture& architecture = model.architecture();
  const TextHead& head = *model.head;
  validate(validation);
  if (!validation.empty()) head.check_validation(validation);
  const Index max_length = architecture.length_limit(model.vocabulary, train.has_pairs());

  std::optional<TextDataset> copy = head.renumbered(train);
  const TextDataset& examples = copy ? *copy : train;
  datasets::TextLoader batches(examples, model.vocabulary,
                               {.batch_size = *architecture.batch_size,
                                .shuffle = true,
                                .seed = options.seed,
                                .max_length = max_length,
                                .keep = architecture.keep,
                                .word_dropout = *architecture.word_dropout,
                                .sentences = architecture.reads_sentences,
                                .augmentation = architecture.augment.of_tokens(start.vectors)});
  const Objective objective{
      model,
      model.network->solve(model,
                           {examples, options, start.has_seen_data, run.began_in_release_1()}),
      head.loss_weights(examples), architecture.augment.adds_noise ? architecture.augment.rate : 0,
      architecture.adversarial};
  const double loss_scale = head.loss_scale(examples);
  copy.reset();

  TrainingPlan& plan = model.report.plan;
  plan.vocabulary_size = model.vocabulary.size();
  plan.train = batches.statistics();
  plan.validation =
      datasets::TextLoader(validation, model.vocabulary, {.max_length = max_length}).statistics();
  plan.metrics = head.metrics();
  summarise(plan, architecture, stage);
  Metadata identity = start.identity;
  identity.merge(head_identity(head, options));
  if (!begin_training(model, train, validation, options, run, identity)) return;

  optim::Optimizer optimizer = grouped_optimizer(model);
  optim::FitOptions fitting =
      make_fit_options(model, options, batches.size(), run, identity, stage);
  fitting.max_loss = fitting.max_loss * loss_scale + architecture.largest_penalty();
  const auto evaluate = [&] {
    return head.validate(
        model, validation,
        {.on_progress = interrupt_poll(options), .mistakes = 0, .across_ranks = true});
  };
  if (!validation.empty()) validate_by(head.deciding_metric(), evaluate, fitting, model.report);
  record_history(model.report,
                 optim::fit(model.parameters, optimizer, batches, objective, fitting));
}

Metadata head_identity(const TextHead& head, const TrainOptions& options) {
  Metadata identity = head.identity();
  identity[identity_keys::freeze] = options.freeze ? "on" : "off";
  return identity;
}

std::shared_ptr<TextModel> trained_by_gradient(const TextArchitecture& chosen, const Course& course,
                                               const TextModel* earlier, Metadata identity) {
  StartingPoint start = starting_point(chosen, course, earlier);
  start.identity.merge(identity);
  fit_text_model(start, course.train, course.validation, course.training.options, course.run,
                 course.stage);
  return start.model;
}

// A model that is taken as it is, or that release 1.0 began, must give the answers expected of it.
std::shared_ptr<TextModel> TextArchitecture::train(const Course& course) const {
  std::shared_ptr<TextModel> model = trained_by_gradient(*this, course, course.earlier);
  if (model->report.plan.epochs > 0 && !course.run.began_in_release_1())
    calibrate(*model, course.validation, course.training.options);
  return model;
}

}  // namespace heed::models
