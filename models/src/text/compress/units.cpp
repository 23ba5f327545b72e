#include "models/src/text/compress/units.h"

#include <fmt/format.h>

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

void PruningPlan::add_encoder_units(Index embedding, Index layers, Index& heads, Index& head_width,
                                    Index& feed_forward) {
  if (head_width == 0) head_width = embedding / heads;
  const Index width = head_width, all_heads = shrink(heads).first,
              units = shrink(feed_forward).first;
  for (Index depth = 0; depth < layers; ++depth) {
    const std::string layer = fmt::format("encoder.layers.{}.", depth);
    UnitPlaces head{{layer + "self_attn.out_proj.weight", 1, 0, width}};
    for (const char* part : {"self_attn.in_proj_weight", "self_attn.in_proj_bias"}) {
      for (const Index third : {0, 1, 2})
        head.push_back({layer + part, 0, third * all_heads * width, width});
    }
    groups.push_back({all_heads, heads, head});
    groups.push_back(
        {units, feed_forward, outputs_of(layer + "linear1") + inputs_of(layer + "linear2")});
  }
}

}  // namespace heed::models
