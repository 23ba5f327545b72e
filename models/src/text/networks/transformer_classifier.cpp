#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/models/transformer_classifier.h>

#include <cmath>

#include "models/src/text/networks/parts.h"

namespace heed::models {

TransformerClassifier::TransformerClassifier(const nn::Scope& scope, Index vocabulary_size,
                                             Index classes,
                                             const TransformerClassifierOptions& options)
    : embed_(word_table(scope, vocabulary_size, options.embedding)),
      encoder_(scope / "encoder", options.embedding, options.heads, options.layers,
               options.encoder),
      pool_(scope / "pool", options.embedding, options.pooling),
      out_(scope / "out", pool_.width(), classes),
      dropout_(options.dropout) {
  if (options.learned_positions == 0) return;
  positions_.emplace<nn::LearnedPositions>(scope / "positions", options.learned_positions,
                                           options.embedding);
}

ClassScores TransformerClassifier::classify(const Sequences& words, Attention attention) const {
  const Sequences scaled = words * std::sqrt(static_cast<double>(embed_.weight().size(1)));
  const Sequences placed = std::visit([&](const auto& add) { return add(scaled); }, positions_);
  const auto [states, layer_weights] = encoder_(placed, weights_for(attention));
  const auto [summary, weights, penalty] = pool_(states);

  std::vector<AttentionMap> maps;
  maps.reserve(layer_weights.size() + 1);
  for (const Sequences& layer : layer_weights)
    maps.push_back({fmt::format("layer {}", maps.size() + 1), layer});
  maps.push_back({"pooling", weights});
  return {out_(dropout(summary, dropout_)), kept(attention, maps), penalty};
}

namespace {

struct TransformerArchitecture : WordArchitecture {
  TransformerArchitecture() {
    starts_from_cooccurrence = true;
    dropout = 0.1;
    max_length = 600;
    word_dropout = 0.1;
    epoch_scale = 0.5;
  }

  void declare(SettingList& list) override {
    using nn::Activation;
    attention.declare(list);
    list.add_shape("head_width", head_width, integers(0, 4096),
                   "0 for the embedding over the heads");
    list.add_shape("layers", layers, integers(1, 64), "encoder layers");
    list.add_shape("feed_forward", feed_forward, integers(1, 65'536),
                   "units in each feed-forward network");
    list.add_shape("norm", norm_first, one_of<bool>({{"pre", true}, {"post", false}}),
                   "where the layer norms are");
    list.add_shape("activation", activation,
                   one_of<Activation>({{"relu", Activation::relu}, {"gelu", Activation::gelu}}),
                   "of the feed-forward units");
    list.add_shape("positions", learns_positions,
                   one_of<bool>({{"learned", true}, {"sinusoidal", false}}), "their vectors");
    list.add("layer_dropout", layer_dropout, fractions(), "dropout within the encoder layers");
    declare_pooling(list, pooling.kind, pooling);
    WordArchitecture::declare(list);
  }

  void check() const override {
    if (head_width == 0) check_heads_divide(attention.heads, "embedding", embedding);
    if (learns_positions && max_length == 0) {
      throw SettingError(
          "positions=learned needs a max_length; give one, or set positions=sinusoidal");
    }
  }

  void use_demo_sizes() override {
    embedding = 32;
    attention = {.heads = 2, .window = 8};
    layers = 1;
    feed_forward = 64;
    lr = 0.003;
    epochs = 2;
  }

  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override {
    const nn::TransformerOptions encoder{.feed_forward = feed_forward,
                                         .dropout = layer_dropout,
                                         .activation = activation,
                                         .norm_first = norm_first,
                                         .window = attention.reach(),
                                         .final_norm = norm_first,
                                         .head_width = head_width};
    const Index positions = learns_positions ? max_length : 0;
    return as_network(TransformerClassifier(
        scope, vocabulary.size(), head.outputs(),
        {embedding, attention.heads, layers, encoder, positions, pooling, dropout}));
  }

  double largest_penalty() const override { return largest_penalty_of(pooling); }
  void prune(PruningPlan& plan) override {
    plan.add_encoder_units(embedding, layers, attention.heads, head_width, feed_forward);
  }

  SelfAttentionSettings attention{.heads = 4};
  Index head_width = 0;
  Index layers = 3;
  Index feed_forward = 512;
  bool norm_first = true;
  nn::Activation activation = nn::Activation::relu;
  bool learns_positions = true;
  double layer_dropout = 0;
  PoolingOptions pooling{.kind = Pool::mean};
};

}  // namespace

BundledModel transformer_model() {
  return {"transformer", "A Transformer encoder, and pooling",
          defaults_of<TransformerArchitecture>};
}

}  // namespace heed::models
