#include "models/src/training.h"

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

void adapt_to_size(Settings& settings, Index examples, double epoch_scale) {
  if (settings.at("batch_size") == automatic)
    settings["batch_size"] = examples < 2'000 ? "16" : examples < 200'000 ? "32" : "64";
  // So the steps grow as the root of the examples: 630 for 1,000, and 1,400 for 22,500.
  const double epochs = std::ceil(epoch_scale * 300 / std::sqrt(static_cast<double>(examples)));
  if (settings.at("epochs") == automatic)
    settings["epochs"] = fmt::format("{}", std::min(epochs, most_automatic_epochs));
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

optim::FitOptions make_fit_options(const Settings& settings, Index batches_per_epoch,
                                   std::uint64_t seed) {
  const Index epochs = whole(settings, "epochs");
  const Index steps = epochs * batches_per_epoch;
  const Index warm_up = std::min(longest_warm_up, steps / 10);
  return {.epochs = epochs,
          .seed = seed,
          .clip_norm = real(settings, "clip"),
          .schedule = optim::warm_up(warm_up, optim::linear_decay(steps - warm_up)),
          .max_loss = diverged_loss};
}

}  // namespace heed::models
