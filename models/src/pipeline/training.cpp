#include "models/src/pipeline/training.h"

#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/optim/optimizers.h>
#include <heed/optim/ranks.h>

namespace heed::models {
namespace {

// A cross-entropy this large means probabilities of 1e-44: the weights have blown up, though
// saturated units may keep everything finite.
constexpr double diverged_loss = 100;

std::optional<Model> first_model(const TrainOptions& options) {
  if (options.init.empty()) {
    if (options.replace_labels) throw SettingError("`replace_labels` needs `init`");
    return std::nullopt;
  }
  if (std::error_code absent; equivalent(options.init, options.run.folder, absent)) {
    throw SettingError(
        "a run needs its first model until it ends, so `folder` cannot be `init`'s {}",
        options.init.string());
  }
  return Model::load(options.init);
}

const Task& chosen_task(const TrainOptions& options, std::string name,
                        const std::optional<Model>& earlier) {
  if (name.empty()) name = options.task;
  if (!options.task.empty() && options.task != name)
    throw SettingError("this class is trained to {}, so `task` cannot be {}", name, options.task);
  const Task& task = task_for(options.model, name);
  if (!earlier) return task;
  if (earlier->model() != options.model) {
    throw SettingError("{} holds the model {}, not {}", options.init.string(), earlier->model(),
                       options.model);
  }
  if (!name.empty() && earlier->task() != task.id)
    throw SettingError("{} is for {}, not {}", options.init.string(), earlier->task(), task.id);
  return earlier->state().task;
}

}  // namespace

TrainOptions with_model(TrainOptions options, const std::string& task_name) {
  const Task* const by_id = find_task(options.task);
  if (by_id != nullptr) options.task = by_id->name;
  if (!options.model.empty()) return options;
  const std::string task = task_name.empty() ? options.task : task_name;
  if (!options.init.empty()) {
    options.model = saved_model(options.init).name;
  } else if (task_name == "classify") {
    options.model = "bigru-attention";
  } else if (by_id != nullptr && by_id->default_model.empty()) {
    options.model = by_id->architectures[0].name;
  } else {
    options.model = default_model(task.empty() ? "classify" : task);
  }
  return options;
}

Training::Training(const TrainOptions& its_options, const std::string& task_name)
    : options(its_options),
      earlier(first_model(options)),
      task(chosen_task(options, task_name, earlier)),
      architecture(bundled_model(options.model, task.name).make()) {
  task.check_takes(given_options(options), options.model);
  for (const Setting& setting : architecture->list()) {
    const auto given = options.settings.find(setting.name);
    const bool is_given = given != options.settings.end()
                              ? given->second != "auto"
                              : earlier && earlier->state().config.pinned.contains(setting.name);
    if (setting.is_auto && is_given && setting.name != "epochs") pinned.insert(setting.name);
  }
  architecture->choose(options.settings);
  if (earlier) architecture->inherit(earlier->state().architecture(), pinned, options.init);
  architecture->check_with(options);
  architecture->check_choices_count(*bundled_model(options.model, task.name).make());
  if (!options.run.folder.empty() && optim::this_rank() == 0) check_run_folder(options.run);
}

void check_training(const TrainOptions& options) {
  // With no model and no task, they are taken for TextClassifier's.
  const TrainOptions named = with_model(options, options.task.empty() ? "classify" : "");
  const Training resolved(named);
}

ModelConfig Training::new_config() const {
  ModelConfig config{.task = task.id,
                     .seed = options.seed,
                     .reading = options.reading,
                     .record = options.record ? ready(*options.record)
                               : earlier      ? earlier->state().config.record
                                              : ready({}),
                     .pinned = pinned};
  config_text(config, Json::object());
  return config;
}

Model fit_in_folder(const TrainOptions& options,
                    const std::function<std::shared_ptr<ModelState>(const Run&)>& fit) {
  std::optional<Model> model;
  optim::together([&] {
    const Run run(options.run);
    model.emplace(fit(run));
    run.log(model->training_report().history);
    if (run.has_folder()) model->save(options.run.folder, {.overwrite = true});
  });
  return *model;
}

void inherit_rows(const Tensor& target, const Tensor& old) {
  const Tape unrecorded({.record = false});
  const Index rows = std::min(old.size(0), target.size(0));
  slice(target, 0, 0, rows).assign(slice(old, 0, 0, rows));
}

void check_vector_options(const TrainOptions& options) {
  if (options.freeze && options.vectors.empty() && options.init.empty())
    throw SettingError("freeze needs word vectors to keep: give `vectors` or `init`");
  if (std::error_code error; !options.vectors.empty() && !exists(status(options.vectors, error)))
    throw Error("cannot read {}: {}", options.vectors.string(), error.message());
}

datasets::WordVectors read_first_vectors(const TrainOptions& options,
                                         const datasets::Vocabulary& vocabulary,
                                         Auto<Index> width) {
  const std::string file = options.vectors;
  datasets::WordVectors words = datasets::read_word_vectors(file, vocabulary);
  if (width && width != words.vectors.size(1)) {
    throw SettingError("embedding is {}, but the vectors in {} are {} wide", *width, file,
                       words.vectors.size(1));
  }
  if (std::count(words.found.begin(), words.found.end(), true) == 0)
    throw Error("{} has a vector for none of the training data's tokens", file);
  return words;
}

void copy_found_vectors(const datasets::WordVectors& words, Tensor table, Index first_row) {
  const std::span<const float> values = words.vectors.data<float>();
  const Index width = words.vectors.size(1);
  table.write<float>([&](std::span<float> rows) {
    for (Index row = first_row; row < std::ssize(words.found); ++row) {
      if (words.found[row]) std::copy_n(&values[row * width], width, &rows[row * width]);
    }
  });
}

void announce_plan(ModelState& model, const TrainOptions& options) {
  TrainingPlan& plan = model.report.plan;
  plan.settings = model.config.settings;
  plan.epochs = *model.architecture().epochs;
  plan.batch_size = *model.architecture().batch_size;
  plan.parameters = model.parameter_count();
  if (options.on_start) options.on_start(plan);
}

optim::Optimizer make_optimizer(const ModelState& model) {
  const NamedTensors all = model.parameters.all();
  const double lr = model.architecture().lr, decay = model.architecture().weight_decay;
  switch (model.architecture().optimizer) {
    case OptimizerKind::adam: break;
    case OptimizerKind::adamw: return optim::AdamW(all, {.lr = lr, .weight_decay = decay});
    case OptimizerKind::sgd:
      return optim::SGD(all, {.lr = lr, .momentum = 0.9, .weight_decay = decay});
    case OptimizerKind::rmsprop: return optim::RMSprop(all, {.lr = lr, .weight_decay = decay});
    case OptimizerKind::adadelta: return optim::Adadelta(all, {.lr = lr, .weight_decay = decay});
  }
  return optim::Adam(all, {.lr = lr, .weight_decay = decay});
}

Metadata run_identity(const Task& task, const TrainOptions& options, const Run& run,
                      Metadata identity) {
  identity[identity_keys::model] = options.model;
  identity[identity_keys::seed] = std::to_string(options.seed);
  if (&task != &task_for(options.model, {})) identity[identity_keys::task] = task.name;
  if (!run.began_in_release_1()) {
    identity[identity_keys::recipe] = "2";
  } else if (const auto init = identity.extract(identity_keys::init)) {
    identity[identity_keys::init_in_release_1] = init.mapped();
  }
  return identity;
}

optim::FitOptions make_fit_options(const ModelState& model, const TrainOptions& options,
                                   Index batches_per_epoch, const Run& run, Metadata identity,
                                   Stage stage) {
  const Architecture& architecture = model.architecture();
  identity = run_identity(model.task, options, run, std::move(identity));
  identity.merge(architecture.identity());
  const Index steps = *architecture.epochs * batches_per_epoch;
  const Index warm_up = std::min(architecture.warm_up, steps / 10);
  optim::FitOptions fitting{
      .epochs = *architecture.epochs,
      .seed = options.seed,
      .clip_norm = architecture.clip,
      .schedule = optim::warm_up(warm_up, optim::linear_decay(steps - warm_up)),
      .max_loss = diverged_loss,
      .on_step = options.on_step,
      .on_epoch = options.on_epoch,
      .should_interrupt = options.should_interrupt,
      .checkpoint = run.checkpoints(std::move(identity), stage)};
  fitting.checkpoint.on_resume = options.on_resume;
  return fitting;
}

void validate_by(const Metric& metric, std::function<optim::Metrics()> evaluate,
                 optim::FitOptions& fitting, TrainingReport& report) {
  (metric.is_better_lower ? fitting.minimize : fitting.maximize) = report.chosen_by = metric.key;
  fitting.evaluate = std::move(evaluate);
}

OnProgress interrupt_poll(const TrainOptions& options) {
  return [&options](Index, Index) {
    if (options.should_interrupt && options.should_interrupt()) throw optim::Interrupted();
  };
}

OnProgress stage_progress(const TrainOptions& options, std::string stage) {
  return [&options, stage = std::move(stage)](Index done, Index total) {
    interrupt_poll(options)(done, total);
    if (options.on_stage) options.on_stage(stage, done, total);
  };
}

void record_history(TrainingReport& report, optim::History history) {
  report.history = std::move(history);
  for (const optim::EpochReport& epoch : report.history.epochs) {
    report.seconds += epoch.train_seconds;
    report.tokens += epoch.train_tokens;
  }
}

std::string unknown_share(const datasets::TokenStatistics& statistics) {
  return detail::percent(static_cast<double>(statistics.unknown_tokens) /
                         static_cast<double>(std::max<Index>(1, statistics.tokens)));
}

std::string length_summary(const TrainingPlan& plan, std::string_view unit,
                           std::string_view example, std::string_view fate, Index max_length) {
  std::string line =
      fmt::format("Length in {}: median {}, longest {}", unit,
                  detail::grouped(plan.train.median_length), detail::grouped(plan.train.longest));
  if (plan.train.too_long == 0) return line;
  return fmt::format("{}; {} {} max_length={}", line, detail::counted(plan.train.too_long, example),
                     fate, max_length);
}

std::string vocabulary_summary(const TrainingPlan& plan, std::string_view unit) {
  std::string line =
      fmt::format("Vocabulary of {}; unknown {}: {} in training",
                  detail::grouped(plan.vocabulary_size), unit, unknown_share(plan.train));
  if (plan.validation.tokens > 0)
    line += fmt::format(", {} in validation", unknown_share(plan.validation));
  return line;
}

}  // namespace heed::models
