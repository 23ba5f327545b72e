#include <fmt/ranges.h>
#include <fnmatch.h>
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/tape.h>
#include <heed/nn/lora.h>

#include <algorithm>

#include "core/internal/tensor_access.h"
#include "nn/src/layer_support.h"
#include "nn/src/parameters/adapters.h"
#include "nn/src/parameters/parameter_store.h"

namespace heed::nn {
namespace {

using Projection = detail::ParameterStore::Projection;

bool is_named_by(const Projection& layer, const std::string& pattern) {
  return fnmatch(pattern.c_str(), layer.name.c_str(), 0) == 0 ||
         fnmatch(("*." + pattern).c_str(), layer.name.c_str(), 0) == 0;
}

void check_patterns_match(const std::vector<Projection>& layers,
                          const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(layers, [&](const auto& one) { return is_named_by(one, pattern); }))
      continue;
    std::set<std::string> endings;
    for (const Projection& layer : layers)
      endings.insert(layer.name.substr(layer.name.rfind('.') + 1));
    throw Error("add_lora: no Linear matches '{}'; this model's names end in: {}", pattern,
                fmt::format("{}", fmt::join(endings, ", ")));
  }
}

// Of layers that are tied together, only the first.
std::vector<Projection> lora_targets(const std::vector<Projection>& layers,
                                     const LoraOptions& options) {
  check_patterns_match(layers, options.targets);
  check_patterns_match(layers, options.exclude);
  std::vector<Projection> chosen;
  for (const Projection& layer : layers) {
    const auto names_it = [&](const std::string& pattern) { return is_named_by(layer, pattern); };
    const auto is_tied = [&](const Projection& other) {
      return detail::leaf_of(other.weight) == detail::leaf_of(layer.weight) &&
             other.first_row == layer.first_row && other.rows == layer.rows;
    };
    if (!options.targets.empty() && std::ranges::none_of(options.targets, names_it)) continue;
    if (std::ranges::any_of(options.exclude, names_it) || std::ranges::any_of(chosen, is_tied))
      continue;
    if (detail::find_adapter(layer.weight, layer.first_row, layer.rows) != nullptr)
      throw Error("add_lora: '{}' already has an adapter; merge or remove it first", layer.name);
    chosen.push_back(layer);
  }
  if (chosen.empty()) throw Error("add_lora: there is no Linear to adapt");
  return chosen;
}

}  // namespace

std::vector<std::string> add_lora(Parameters& parameters, const LoraOptions& options) {
  detail::check_positive("add_lora", "the rank", options.rank);
  detail::check_above_zero("add_lora", "alpha", options.alpha);
  detail::check_fraction("add_lora", "dropout", options.dropout);
  detail::ParameterStore& store = detail::store_of(parameters);
  const std::vector<Projection> layers = lora_targets(store.projections, options);
  const auto scope_of = [&](const Projection& layer) {
    return layer.name.empty() ? parameters.root() : parameters.root() / layer.name;
  };
  std::set<std::string> taken;
  for (const Projection& layer : layers) {
    detail::check_sizes("add_lora", {options.rank, layer.weight.numel()});
    if (!taken.insert(layer.name).second || scope_of(layer).find("lora_A.weight").defined() ||
        scope_of(layer).find("lora_B.weight").defined()) {
      throw Error("add_lora: the names for an adapter of '{}' are taken", layer.name);
    }
  }

  if (detail::lora_settings(parameters).empty()) parameters.freeze();
  const auto rank = static_cast<double>(options.rank);
  std::vector<std::string> names;
  for (const Projection& layer : layers) {
    const Scope scope = scope_of(layer);
    const Index in = layer.weight.size(1);
    detail::Leaf& leaf = *detail::leaf_of(layer.weight);
    leaf.trainable = false;
    leaf.adapters.push_back(
        {layer.name, layer.first_row,
         scope.parameter("lora_A.weight", {options.rank, in}, or_scaled_uniform({}, in)),
         scope.parameter("lora_B.weight", {layer.rows, options.rank}, constant(0)),
         options.alpha / (options.use_rslora ? std::sqrt(rank) : rank), options.dropout});
    names.push_back(layer.name);
  }
  return names;
}

void merge_lora(Parameters& parameters) {
  if (detail::lora_settings(parameters).empty()) throw Error("merge_lora: there are no adapters");
  const Tape paused({.record = false});
  for (const auto& [name, weight] : parameters.state()) {
    if (detail::leaf_of(weight) == nullptr) continue;
    for (const detail::Adapter& adapter : detail::leaf_of(weight)->adapters) {
      Tensor rows = detail::narrowed(weight, 0, adapter.first_row, adapter.b.size(0));
      rows.assign(rows + detail::weight_change(adapter));
    }
  }
  remove_lora(parameters);
}

void remove_lora(Parameters& parameters) {
  for (const auto& [name, weight] : parameters.state()) {
    if (detail::leaf_of(weight) == nullptr) continue;
    for (const detail::Adapter& adapter : std::exchange(detail::leaf_of(weight)->adapters, {})) {
      detail::store_of(parameters).remove(adapter.a);
      detail::store_of(parameters).remove(adapter.b);
    }
  }
}

}  // namespace heed::nn

std::map<std::string, heed::detail::LoraSettings> heed::detail::lora_settings(
    const nn::Parameters& parameters) {
  std::map<std::string, LoraSettings> settings;
  for (const auto& entry : store_of(parameters).entries()) {
    if (leaf_of(entry.tensor) == nullptr) continue;
    for (const Adapter& adapter : leaf_of(entry.tensor)->adapters) {
      settings[adapter.name + (adapter.name.empty() ? "" : ".") + "lora_B.weight"] = {
          adapter.scale, adapter.dropout};
    }
  }
  return settings;
}
