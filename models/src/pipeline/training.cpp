#include "models/src/pipeline/training.h"

#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/optim/optimizers.h>

#include <algorithm>
#include <cmath>

namespace heed::models {
namespace {

constexpr Index longest_warm_up = 50;
constexpr double most_automatic_epochs = 50;

// A cross-entropy this large means probabilities of 1e-44: the weights have blown up, though
// saturated units may keep everything finite.
constexpr double diverged_loss = 100;

}  // namespace

std::vector<Setting> training_settings() {
  return {
      or_automatic(
          whole_setting({"epochs", automatic, "passes over the training data; more for less data"},
                        1, 1'000'000)),
      or_automatic(whole_setting(
          {"batch_size", automatic, "examples per step; 32 but for very little or much data"}, 1,
          1'000'000)),
      choice_setting({"optimizer", "adam", "the update rule"},
                     {"adam", "adamw", "sgd", "rmsprop", "adadelta"}),
      positive_setting({"lr", "0.001", "the highest learning rate; it warms up, then falls to 0"}),
      non_negative_setting({"weight_decay", "0", "the optimiser's weight decay"}),
      non_negative_setting({"clip", "1", "the gradient's largest norm; 0 for no limit"}),
  };
}

std::vector<Setting> with_defaults(std::vector<Setting> all, const Settings& defaults) {
  for (Setting& setting : all) {
    if (defaults.contains(setting.info.name))
      setting.info.default_value = defaults.at(setting.info.name);
  }
  std::erase_if(all, [](const Setting& setting) { return setting.info.default_value.empty(); });
  return all;
}

Settings chosen_settings(const TrainOptions& options) {
  const std::vector<Setting>& known = settings_of(options.model);
  Settings settings = options.settings;
  if (options.init.empty()) return settings;
  const ModelConfig earlier = StoredModel(options.init).config();
  if (earlier.model != options.model) {
    throw SettingError("{} holds a {} model, not a {}", options.init.string(), earlier.model,
                       options.model);
  }
  const Settings typed = checked_settings(options.model, known, settings);
  for (const Setting& setting : known) {
    const std::string& name = setting.info.name;
    const std::string& old = earlier.settings.at(name);
    if (setting.shapes_model && settings.contains(name) && typed.at(name) != old) {
      throw SettingError("{} must stay {}, as in {}, not '{}'", name, old, options.init.string(),
                         settings.at(name));
    }
    if (setting.shapes_model || setting.info.default_value != automatic)
      settings.emplace(name, old);
  }
  return settings;
}

void adapt_to_size(Settings& settings, Index examples, double epoch_scale) {
  if (settings.at("batch_size") == automatic)
    settings["batch_size"] = examples < 2'000 ? "16" : examples < 200'000 ? "32" : "64";
  // So the steps grow as the root of the examples: 630 for 1,000, and 1,400 for 22,500.
  const double epochs = std::ceil(epoch_scale * 300 / std::sqrt(static_cast<double>(examples)));
  if (settings.at("epochs") == automatic)
    settings["epochs"] = fmt::format("{}", std::min(epochs, most_automatic_epochs));
}

LazyRecord first_record(const TrainOptions& options, const ModelConfig* earlier) {
  if (options.record) return ready(*options.record);
  return earlier != nullptr ? earlier->record : ready({});
}

void inherit_rows(const Tensor& target, const Tensor& old) {
  const Tape unrecorded({.record = false});
  const Index rows = std::min(old.size(0), target.size(0));
  slice(target, 0, 0, rows).assign(slice(old, 0, 0, rows));
}

optim::Optimizer make_optimizer(const Settings& settings, const nn::Parameters& parameters) {
  const std::string& name = settings.at("optimizer");
  const NamedTensors all = parameters.all();
  const double lr = real(settings, "lr");
  const double decay = real(settings, "weight_decay");
  if (name == "adam") return optim::Adam(all, {.lr = lr, .weight_decay = decay});
  if (name == "adamw") return optim::AdamW(all, {.lr = lr, .weight_decay = decay});
  if (name == "sgd") return optim::SGD(all, {.lr = lr, .momentum = 0.9, .weight_decay = decay});
  if (name == "rmsprop") return optim::RMSprop(all, {.lr = lr, .weight_decay = decay});
  return optim::Adadelta(all, {.lr = lr, .weight_decay = decay});
}

optim::FitOptions make_fit_options(const TrainOptions& options, const Settings& settings,
                                   Index batches_per_epoch, const Run& run, Metadata identity,
                                   Stage stage) {
  identity.insert(
      {{identity_keys::model, options.model}, {identity_keys::seed, std::to_string(options.seed)}});
  if (!run.began_in_release_1()) identity[identity_keys::recipe] = "2";
  identity.merge(without_later_settings(settings_of(options.model), settings));
  for (const char* name : {"beam", "length_penalty"})
    identity.erase(name);  // Validation is greedy.
  const Index epochs = whole(settings, "epochs");
  const Index steps = epochs * batches_per_epoch;
  const Index warm_up = std::min(
      settings.contains("warm_up") ? whole(settings, "warm_up") : longest_warm_up, steps / 10);
  optim::FitOptions fitting{
      .epochs = epochs,
      .seed = options.seed,
      .clip_norm = real(settings, "clip"),
      .schedule = optim::warm_up(warm_up, optim::linear_decay(steps - warm_up)),
      .max_loss = diverged_loss,
      .on_step = options.on_step,
      .on_epoch = options.on_epoch,
      .should_interrupt = options.should_interrupt,
      .checkpoint = run.checkpoints(std::move(identity), stage)};
  fitting.checkpoint.on_resume = options.on_resume;
  return fitting;
}

std::function<void(Index, Index)> interrupt_poll(const TrainOptions& options) {
  return [&options](Index, Index) {
    if (options.should_interrupt && options.should_interrupt()) throw optim::Interrupted();
  };
}

void record_history(TrainingReport& report, optim::History history) {
  report.history = std::move(history);
  for (const optim::EpochReport& epoch : report.history.epochs) {
    report.seconds += epoch.train_seconds;
    report.tokens += epoch.train_tokens;
  }
}

}  // namespace heed::models
