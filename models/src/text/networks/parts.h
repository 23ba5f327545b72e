// What the bundled text networks and their settings share.
#pragma once

#include <heed/models/cell.h>
#include <heed/models/pooling.h>
#include <heed/nn/embedding.h>

#include "models/src/text/architecture.h"

namespace heed::models {

BundledModel auto_model();
BundledModel bigru_attention_model();
BundledModel han_model();
BundledModel structured_attention_model();
BundledModel cnn_model();
BundledModel cnn_attention_model();
BundledModel transformer_model();
BundledModel ngram_attention_model();
BundledModel pretrained_model();

// An architecture that learns its vocabulary from the data, and may take a file of word vectors.
class WordArchitecture : public TextArchitecture {
 public:
  void declare(SettingList& list) override;
  void check_with(const TrainOptions& options) const override;
  void prepare(Preparation& preparation) override;
  std::string token_name() const override;

  Index embedding = 128;
  bool starts_from_cooccurrence = false;
  datasets::TokenUnit tokens = datasets::TokenUnit::words;
  Index vocabulary_size = 10'000;
};

// Small first vectors, so that what a rare word has learnt outweighs them.
inline nn::Embedding word_table(const nn::Scope& scope, Index vocabulary_size, Index width) {
  return {scope / "embed", vocabulary_size, width, {.weight_init = nn::uniform(-0.05, 0.05)}};
}

inline AttentionWeights weights_for(Attention attention) {
  return attention == Attention::keep ? AttentionWeights::received : AttentionWeights::none;
}

// Those of `maps` that have weights, if any are wanted.
inline std::vector<AttentionMap> kept(Attention attention, std::vector<AttentionMap> maps) {
  std::erase_if(maps, [&](const AttentionMap& map) {
    return attention == Attention::skip || !map.weights.defined();
  });
  return maps;
}

// The settings `heads` and `window`.
struct SelfAttentionSettings {
  void declare(SettingList& list) {
    list.add_shape("heads", heads, integers(1, 4096), "of self-attention");
    list.add("window", window, integers(0, 100'000'000),
             "how many tokens it sees each way; 0 for all");
  }
  std::optional<Index> reach() const { return window > 0 ? std::optional(window) : std::nullopt; }

  Index heads;
  Index window = 0;
};

// `kind` is `pooling.kind`, or an Auto that stands for it.
template <class Kind>
void declare_pooling(SettingList& list, Kind& kind, PoolingOptions& pooling) {
  using enum Pool;
  const Allowed<Pool> kinds = one_of<Pool>({{"context", context},
                                            {"gated", gated},
                                            {"multi-hop", multi_hop},
                                            {"chain", chain},
                                            {"max", max},
                                            {"mean", mean},
                                            {"first", first}});
  list.add_shape("pool", kind, kinds, "how a text becomes one vector");
  list.add_shape("hops", pooling.hops, integers(1, 256), "attentions in pool=multi-hop")
      .only_with("pool=multi-hop", kind == Pool::multi_hop);
  list.add("hop_penalty", pooling.hop_penalty, non_negative_numbers(),
           "how hard those are kept apart")
      .only_with("pool=multi-hop", kind == Pool::multi_hop);
}

double largest_penalty_of(const PoolingOptions& pooling);
// What reads the features from `first` on, of `width` that the pooling is given.
UnitPlaces pooling_inputs(const PoolingOptions& pooling, Index width, Index first);

// The settings of bigru-attention, which ngram-attention extends.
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
