#pragma once

#include <heed/nn/attention_pool.h>

#include <variant>

namespace heed::models {

enum class Pool { context, gated, multi_hop, chain, max, mean, first };

struct PoolingOptions {
  Pool kind = Pool::context;
  /// These two are for multi-hop attention. `hop_penalty` scales nn::hop_penalty.
  Index hops = 4;
  double hop_penalty = 0.01;
};

struct PoolingResult {
  Tensor summary;     ///< [batch, width()]
  Sequences weights;  ///< [tokens, heads], or no batch at all for max, mean and first.
  Tensor penalty;     ///< Undefined but for multi-hop attention.
};

/// Any way to pool a sequence into a vector, chosen at run time. No attention has a bias.
class Pooling {
 public:
  Pooling(const nn::Scope& scope, Index width, const PoolingOptions& options = {});

  PoolingResult operator()(const Sequences& states) const;
  /// The summary's.
  Index width() const { return width_; }

 private:
  std::variant<std::monostate, nn::AttentionPool, nn::GatedAttentionPool, nn::MultiHopAttentionPool,
               nn::ChainAttentionPool>
      layer_;
  PoolingOptions options_;
  Index width_;
};

}  // namespace heed::models
