#include "models/src/pipeline/architecture.h"

#include <cmath>

namespace heed::models {

void Architecture::declare(SettingList& list) {
  using enum OptimizerKind;
  list.add("epochs", epochs, integers(fewest_epochs, 1'000'000),
           "passes over the training data; more for less data");
  list.add("batch_size", batch_size, integers(1, 1'000'000),
           "examples per step; 32 but for very little or much data");
  list.add("optimizer", optimizer,
           one_of<OptimizerKind>({{"adam", adam},
                                  {"adamw", adamw},
                                  {"sgd", sgd},
                                  {"rmsprop", rmsprop},
                                  {"adadelta", adadelta}}),
           "the update rule");
  list.add("lr", lr, positive_numbers(), "the highest learning rate; it warms up, then falls to 0");
  list.add("weight_decay", weight_decay, non_negative_numbers(), "the optimiser's weight decay");
  list.add("clip", clip, non_negative_numbers(), "the gradient's largest norm; 0 for no limit");
}

SettingList Architecture::list() const {
  SettingList all;
  const_cast<Architecture*>(this)->declare(all);  // Declaring changes nothing.
  return all;
}

Settings Architecture::settings() const {
  Settings all;
  for (const Setting& setting : list()) all[setting.name] = setting.value;
  return all;
}

std::string Architecture::name_of(const void* field) const {
  const SettingList all = list();
  return std::ranges::find(all, field, &Setting::field)->name;
}

void Architecture::choose(const Settings& choices) {
  const SettingList all = list();
  chosen_.clear();
  for (const auto& [key, value] : choices) {
    const auto setting = std::ranges::find(all, key, &Setting::name);
    if (setting == all.end()) {
      throw SettingError("{} has no setting '{}'; {}", name, key,
                         suggestion(key, mapped(all, &Setting::name)));
    }
    if (!setting->assign(value))
      throw SettingError("{} must be {}, not '{}'", key, setting->allowed, value);
    chosen_.insert(key);
  }
}

void Architecture::check_choices_count(const Architecture& by_default) const {
  const Settings defaults = by_default.settings();
  for (const Setting& setting : list()) {
    if (chosen_.contains(setting.name) && setting.value != defaults.at(setting.name) &&
        !setting.unmet_condition.empty()) {
      throw SettingError("{} has no effect on {} without {}", setting.name, name,
                         setting.unmet_condition);
    }
  }
}

void Architecture::restore(Settings stored) {
  for (const Setting& setting : list()) {
    if (stored.emplace(setting.name, setting.value_before).second && setting.value_before.empty())
      throw Error("it lacks the setting {}", setting.name);
  }
  choose(stored);
  chosen_.clear();
  for (const Setting& setting : list()) {
    if (setting.is_auto) throw Error("{} has no value", setting.name);
  }
  check();
}

bool Architecture::take_known(const Metadata& identity) {
  bool has_any = false;
  for (const Setting& setting : list())
    has_any |= identity.contains(setting.name) && setting.assign(identity.at(setting.name));
  return has_any;
}

void Architecture::inherit(const Architecture& earlier, const std::set<std::string>& pinned,
                           const std::filesystem::path& folder) {
  const Settings before = earlier.settings();
  for (const Setting& setting : list()) {
    const std::string& old = before.at(setting.name);
    const bool shapes = setting.role == Setting::Role::shape;
    if (!chosen_.contains(setting.name)) {
      if (shapes || !setting.is_auto || pinned.contains(setting.name)) setting.assign(old);
    } else if (shapes && setting.value != old) {
      throw SettingError("{} must stay {}, as in {}, not '{}'", setting.name, old, folder.string(),
                         setting.value);
    }
  }
}

Settings Architecture::identity() const {
  Settings all;
  // A checkpoint that is older than a setting has none, and must still match.
  for (const Setting& setting : list()) {
    if (setting.role != Setting::Role::decoding && setting.value != setting.value_before)
      all[setting.name] = setting.value;
  }
  return all;
}

void Architecture::settle() {
  choose(settings());
  check();
}

void Architecture::adapt_to_size(Index examples, double epoch_scale) {
  if (!batch_size) batch_size = examples < 2'000 ? 16 : examples < 200'000 ? 32 : 64;
  constexpr double most_automatic_epochs = 50;
  // So the steps grow as sqrt(examples): 630 for 1,000, and 1,400 for 22,500.
  const double suitable = std::ceil(epoch_scale * 300 / std::sqrt(static_cast<double>(examples)));
  if (!epochs) epochs = static_cast<Index>(std::min(suitable, most_automatic_epochs));
}

void check_heads_divide(Index heads, const char* name, Index width) {
  if (width % heads != 0) throw SettingError("heads={} does not divide {}={}", heads, name, width);
}

}  // namespace heed::models
