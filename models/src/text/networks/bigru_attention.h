// The settings of bigru-attention, which ngram-attention extends.
#pragma once

#include <heed/models/cell.h>

#include "models/src/text/networks/parts.h"

namespace heed::models {

struct BiGRUArchitecture : WordArchitecture {
  BiGRUArchitecture() { embedding = 300; }
  void declare(SettingList& list) override;
  void use_demo_sizes() override;
  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override;
  double largest_penalty() const override { return largest_penalty_of(pooling); }
  void prune(PruningPlan& plan) override;

  Index hidden = 128;
  Index layers = 2;
  Cell cell = Cell::gru;
  PoolingOptions pooling;
};

}  // namespace heed::models
