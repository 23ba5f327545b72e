#include <heed/autograd/math.h>
#include <heed/models/bigru_attention.h>

#include "models/src/text/architecture.h"

namespace heed::models {

BiGRUAttention::BiGRUAttention(const nn::Scope& scope, Index vocabulary_size, Index classes,
                               const BiGRUAttentionOptions& options)
    : embed_(scope / "embed", vocabulary_size, options.embedding,
             {.weight_init = nn::uniform(-0.05, 0.05)}),
      rnn_(scope / "rnn", options.embedding, options.hidden,
           {.layers = options.layers, .bidirectional = true}),
      pool_(scope / "pool", 2 * options.hidden, {.bias = false}),
      out_(scope / "out", 2 * options.hidden, classes),
      dropout_(options.dropout) {}

ClassScores BiGRUAttention::classify(const Sequences& words) const {
  const auto [summary, weights] = pool_(rnn_(words).outputs);
  return {out_(dropout(summary, dropout_)), weights};
}

TextArchitecture bigru_attention_architecture() {
  return {
      .name = "bigru-attention",
      .description = "Bidirectional GRU layers, pooled by context attention",
      .settings = with_text_settings({
          shaping(whole_setting({"embedding", "300", "the width of the word vectors"}, 1, 4096)),
          shaping(whole_setting({"hidden", "128", "GRU units in each direction"}, 1, 4096)),
          shaping(whole_setting({"layers", "2", "GRU layers"}, 1, 16)),
          fraction_setting({"dropout", "0.5", "dropout on the pooled vector"}),
          positive_setting({"embedding_rate", "3", "the word vectors' learning rate, over lr"}),
          // At the full rate, the attention collapses onto single words within 100 steps.
          positive_setting({"attention_rate", "0.25", "the attention's learning rate, over lr"}),
      }),
      .demo_settings = {{"embedding", "64"},
                        {"hidden", "32"},
                        {"layers", "1"},
                        {"lr", "0.003"},
                        {"attention_rate", "1"},
                        {"word_dropout", "0.1"}},
      .rate_settings = {{"embed", "embedding_rate"}, {"pool", "attention_rate"}},
      .build =
          [](const nn::Scope& scope, Index words, Index classes, const Settings& settings) {
            return as_network(BiGRUAttention(scope, words, classes,
                                             {.embedding = whole(settings, "embedding"),
                                              .hidden = whole(settings, "hidden"),
                                              .layers = whole(settings, "layers"),
                                              .dropout = real(settings, "dropout")}));
          },
  };
}

}  // namespace heed::models
