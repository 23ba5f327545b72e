// Saving and loading an optimiser. Version 1 of the state had no options, groups or schedule
// factor, and so loads unchecked.
#include "core/internal/tensor_access.h"
#include "nn/internal/stored_state.h"
#include "optim/src/optimizers/optimizer_core.h"

namespace heed::detail {
namespace {

constexpr StoredFormat optimizer_format{"heed-optimizer", 2};

// Removes a number from `state`.
std::optional<double> take_number(NamedTensors& state, const std::string& key) {
  const auto entry = state.extract(key);
  if (entry.empty()) return std::nullopt;
  return entry.mapped().item<double>();
}

}  // namespace

NamedTensors OptimizerCore::running_state() const {
  NamedTensors tensors{{key("steps"), steps}, {key("lr_scale"), lr_scale}};
  for (const auto& [name, member] : members) {
    if (Storage& table = storage(member.weights); table.postponed()) table.materialize();
    tensors[name + ":steps"] = member.steps;
    for (const auto& [part, tensor] : member.state)
      tensors[fmt::format("{}:{}", name, part)] = tensor;
  }
  return tensors;
}

std::map<std::string, double> OptimizerCore::settings() const {
  std::map<std::string, double> all = rule.settings;
  all.insert({{"lr", options.lr}, {"weight_decay", options.weight_decay}});
  return all;
}

NamedTensors OptimizerCore::state() const {
  NamedTensors tensors = running_state();
  for (const auto& [name, value] : settings()) tensors[key(name)] = tensor(value);
  if (last_factor) tensors[key("schedule_factor")] = tensor(*last_factor);
  for (const auto& [name, member] : members) {
    if (member.group.lr) tensors[name + ":group_lr"] = tensor(*member.group.lr);
    if (member.group.weight_decay)
      tensors[name + ":group_weight_decay"] = tensor(*member.group.weight_decay);
  }
  return tensors;
}

void OptimizerCore::restore_state(NamedTensors given, const std::string& source) {
  std::string change;  // The first.
  const auto compare = [&](const std::string& name, double then, double now) {
    if (change.empty() && !is_same_setting(then, now))
      change = fmt::format("{} was {} and is now {}", name, then, now);
  };
  const bool has_options = given.contains(key("lr"));
  for (const auto& [name, value] : settings())
    compare(name, take_number(given, key(name)).value_or(value), value);

  // A parameter that is in no group here takes the saved one, which may have been made in mid-run.
  std::map<std::string, optim::GroupOptions> groups;
  for (const auto& [name, member] : members) {
    const optim::GroupOptions saved{take_number(given, name + ":group_lr"),
                                    take_number(given, name + ":group_weight_decay")};
    const optim::GroupOptions& own = member.group;
    if (!has_options) continue;
    if (own.lr) compare("the lr of '" + name + "'", saved.lr.value_or(options.lr), *own.lr);
    if (own.weight_decay) {
      compare("the weight_decay of '" + name + "'",
              saved.weight_decay.value_or(options.weight_decay), *own.weight_decay);
    }
    check_rates(saved);
    groups[name] = saved;
  }
  if (!change.empty()) {
    throw Error(
        "{} does not fit: {}; build the optimiser as it was, and change its rates afterwards with "
        "scale_lr or add_group",
        source, change);
  }

  const std::optional<double> factor = take_number(given, key("schedule_factor"));
  restore(running_state(), given, source);
  for (const auto& [name, group] : groups) members.at(name).group = group;
  last_factor = factor;
  schedule_is_unchecked = factor.has_value();
}

}  // namespace heed::detail

namespace heed::optim {

NamedTensors Optimizer::snapshot() const { return detail::snapshot(core().state()); }

void Optimizer::load_state(const NamedTensors& state) {
  core().restore_state(state, "load_state: the optimiser's state");
}

void Optimizer::save(const std::filesystem::path& path) const {
  save_safetensors(path, core().state(), detail::optimizer_format.metadata());
}

void Optimizer::load(const std::filesystem::path& path) {
  detail::optimizer_format.check(load_safetensors_metadata(path), path);
  core().restore_state(load_safetensors(path), path);
}

}  // namespace heed::optim
