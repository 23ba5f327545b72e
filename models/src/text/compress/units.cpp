#include "models/src/text/compress/units.h"

#include <algorithm>
#include <cmath>

namespace heed::models {

UnitPlaces operator+(UnitPlaces some, const UnitPlaces& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

UnitPlaces outputs_of(const std::string& layer) {
  return {{layer + ".weight", 0}, {layer + ".bias", 0}};
}

UnitPlaces inputs_of(const std::string& layer, Index first) {
  return {{layer + ".weight", 1, first}};
}

double query_factor(Index width, Index kept) {
  return std::sqrt(static_cast<double>(kept) / static_cast<double>(width));
}

Index PruningPlan::fewer(Index count) const {
  return std::max<Index>(1, std::llround((1 - fraction) * static_cast<double>(count)));
}

std::pair<Index, Index> PruningPlan::shrink(const std::string& setting) {
  const Index count = whole(settings, setting);
  settings[setting] = std::to_string(fewer(count));
  return {count, fewer(count)};
}

void PruningPlan::add_recurrent_units(const std::string& layer, Index layers, Index gates,
                                      std::pair<Index, Index> sizes,
                                      const std::function<UnitPlaces(Index)>& readers) {
  const auto name = [&](const char* part, Index depth, Index direction) {
    return fmt::format("{}.{}_l{}{}", layer, part, depth, direction == 0 ? "" : "_reverse");
  };
  const Index hidden = sizes.first;
  for (Index depth = 0; depth < layers; ++depth) {
    for (const Index direction : {0, 1}) {
      const Index first = direction * hidden;
      UnitPlaces places = depth + 1 == layers
                              ? readers(first)
                              : UnitPlaces{{name("weight_ih", depth + 1, 0), 1, first},
                                           {name("weight_ih", depth + 1, 1), 1, first}};
      places.push_back({name("weight_hh", depth, direction), 1});
      for (const char* part : {"weight_ih", "weight_hh", "bias_ih", "bias_hh"}) {
        for (Index gate = 0; gate < gates; ++gate)
          places.push_back({name(part, depth, direction), 0, gate * hidden});
      }
      groups.push_back({hidden, sizes.second, places});
    }
  }
}

void PruningPlan::add_pool_units(const std::string& pool, Index count, Index kept) {
  groups.push_back(
      {count, kept,
       outputs_of(pool + ".project") + outputs_of(pool + ".gate") + inputs_of(pool + ".context")});
}

void prune_encoder(PruningPlan& plan) {
  Settings& settings = plan.settings;
  if (is(settings, "head_width", "0"))
    settings["head_width"] =
        std::to_string(whole(settings, "embedding") / whole(settings, "heads"));
  const Index width = whole(settings, "head_width");
  const auto [heads, kept_heads] = plan.shrink("heads");
  const auto [units, kept_units] = plan.shrink("feed_forward");
  for (Index depth = 0; depth < whole(settings, "layers"); ++depth) {
    const std::string layer = fmt::format("encoder.layers.{}.", depth);
    UnitPlaces head{{layer + "self_attn.out_proj.weight", 1, 0, width}};
    for (const char* part : {"self_attn.in_proj_weight", "self_attn.in_proj_bias"}) {
      for (const Index third : {0, 1, 2})
        head.push_back({layer + part, 0, third * heads * width, width});
    }
    plan.groups.push_back({heads, kept_heads, head});
    plan.groups.push_back(
        {units, kept_units, outputs_of(layer + "linear1") + inputs_of(layer + "linear2")});
  }
}

}  // namespace heed::models
