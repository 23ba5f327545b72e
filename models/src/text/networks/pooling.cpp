#include <heed/autograd/arithmetic.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/models/pooling.h>

#include "models/src/text/networks/parts.h"

namespace heed::models {

Pooling::Pooling(const nn::Scope& scope, Index width, const PoolingOptions& options)
    : options_(options), width_(options.kind == Pool::multi_hop ? options.hops * width : width) {
  const nn::AttentionPoolOptions no_bias{.bias = false};
  switch (options.kind) {
    case Pool::context: layer_.emplace<nn::AttentionPool>(scope, width, no_bias); break;
    case Pool::gated: layer_.emplace<nn::GatedAttentionPool>(scope, width, no_bias); break;
    case Pool::multi_hop:
      layer_.emplace<nn::MultiHopAttentionPool>(scope, width, options.hops);
      break;
    case Pool::chain: layer_.emplace<nn::ChainAttentionPool>(scope, width); break;
    case Pool::max:
    case Pool::mean:
    case Pool::first: break;
  }
}

PoolingResult Pooling::operator()(const Sequences& states) const {
  const auto pool = [&]<class Layer>(const Layer& layer) -> PoolingResult {
    if constexpr (std::is_same_v<Layer, std::monostate>) {
      if (options_.kind == Pool::max) return {max(states), {}, {}};
      return {options_.kind == Pool::mean ? mean(states) : first(states), {}, {}};
    } else {
      const auto [summary, weights] = layer(states);
      if (options_.kind != Pool::multi_hop) return {summary, weights, {}};
      return {summary, weights, options_.hop_penalty * nn::hop_penalty(weights)};
    }
  };
  return std::visit(pool, layer_);
}

double largest_penalty_of(const PoolingOptions& pooling) {
  if (pooling.kind != Pool::multi_hop) return 0;
  return pooling.hop_penalty * static_cast<double>(pooling.hops * pooling.hops);
}

UnitPlaces pooling_inputs(const PoolingOptions& pooling, Index width, Index first) {
  UnitPlaces places = pooling.kind == Pool::chain
                          ? inputs_of("pool.context", first)
                          : inputs_of("pool.project", first) + inputs_of("pool.gate", first);
  for (Index hop = 0; hop < (pooling.kind == Pool::multi_hop ? pooling.hops : 1); ++hop)
    places = places + inputs_of("out", hop * width + first);
  return places;
}

}  // namespace heed::models
