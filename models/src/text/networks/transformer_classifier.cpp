#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/models/transformer_classifier.h>

#include <cmath>

#include "models/src/text/architecture.h"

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

TextArchitecture transformer_architecture() {
  std::vector<Setting> own = self_attention_settings("4");
  own.insert(
      own.end(),
      {head_width_setting(), shaping(whole_setting({"layers", "3", "encoder layers"}, 1, 64)),
       shaping(
           whole_setting({"feed_forward", "512", "units in each feed-forward network"}, 1, 65'536)),
       shaping(choice_setting({"norm", "pre", "where the layer norms are"}, {"pre", "post"})),
       shaping(
           choice_setting({"activation", "relu", "of the feed-forward units"}, {"relu", "gelu"})),
       shaping(
           choice_setting({"positions", "learned", "their vectors"}, {"learned", "sinusoidal"})),
       fraction_setting({"layer_dropout", "0", "dropout within the encoder layers"})});
  return {
      .name = "transformer",
      .description = "A Transformer encoder, and pooling",
      .settings = with_text_settings(with_pooling_settings(own, "mean"),
                                     {{"embedding", "128"},
                                      {"embedding_init", "cooccurrence"},
                                      {"dropout", "0.1"},
                                      {"max_length", "600"},
                                      {"word_dropout", "0.1"}}),
      .demo_settings = {{"embedding", "32"},
                        {"heads", "2"},
                        {"layers", "1"},
                        {"feed_forward", "64"},
                        {"window", "8"},
                        {"lr", "0.003"},
                        {"epochs", "2"}},
      .epoch_scale = 0.5,
      .check =
          [](const Settings& settings) {
            check_encoder_heads(settings);
            if (settings.at("positions") == "learned" && whole(settings, "max_length") == 0)
              throw SettingError(
                  "positions=learned needs a max_length; give one, or set positions=sinusoidal");
          },
      .build =
          [](const nn::Scope& scope, const TextSizes& sizes, const Settings& settings) {
            const bool norm_first = settings.at("norm") == "pre";
            return as_network(TransformerClassifier(
                scope, sizes.vocabulary, sizes.classes,
                {.embedding = whole(settings, "embedding"),
                 .heads = whole(settings, "heads"),
                 .layers = whole(settings, "layers"),
                 .encoder = {.feed_forward = whole(settings, "feed_forward"),
                             .dropout = real(settings, "layer_dropout"),
                             .activation = settings.at("activation") == "relu"
                                               ? nn::Activation::relu
                                               : nn::Activation::gelu,
                             .norm_first = norm_first,
                             .window = window_of(settings),
                             .final_norm = norm_first,
                             .head_width = whole(settings, "head_width")},
                 .learned_positions =
                     settings.at("positions") == "learned" ? whole(settings, "max_length") : 0,
                 .pooling = pooling_options(settings),
                 .dropout = real(settings, "dropout")}));
          },
      .prune = prune_encoder,
  };
}

}  // namespace heed::models
