#include <heed/autograd/math.h>
#include <heed/models/bigru_attention.h>

#include "models/src/text/architecture.h"

namespace heed::models {
namespace {

std::variant<nn::GRU, nn::LSTM> two_way_layers(const nn::Scope& scope,
                                               const BiGRUAttentionOptions& options) {
  const nn::RecurrentOptions stack{.layers = options.layers, .bidirectional = true};
  if (options.cell == Cell::gru) return nn::GRU(scope, options.embedding, options.hidden, stack);
  return nn::LSTM(scope, options.embedding, options.hidden, stack);
}

void prune_bigru(PruningPlan& plan) {
  const std::pair<Index, Index> hidden = plan.shrink("hidden");
  const Settings& settings = plan.settings;
  plan.add_recurrent_units(
      "rnn", whole(settings, "layers"), is(settings, "cell", "gru") ? 3 : 4, hidden,
      [&](Index first) { return pooling_inputs(settings, 2 * hidden.first, first); });
  if (!is(settings, "pool", "chain"))
    plan.add_pool_units("pool", 2 * hidden.first, 2 * hidden.second);
}

}  // namespace

BiGRUAttention::BiGRUAttention(const nn::Scope& scope, Index vocabulary_size, Index classes,
                               const BiGRUAttentionOptions& options)
    : embed_(word_table(scope, vocabulary_size, options.embedding)),
      rnn_(two_way_layers(scope / "rnn", options)),
      pool_(scope / "pool", 2 * options.hidden, options.pooling),
      out_(scope / "out", pool_.width(), classes),
      dropout_(options.dropout) {}

ClassScores BiGRUAttention::classify(const Sequences& words, Attention attention) const {
  const Sequences states = std::visit([&](const auto& rnn) { return rnn(words).outputs; }, rnn_);
  const auto [summary, weights, penalty] = pool_(states);
  return {out_(dropout(summary, dropout_)), kept(attention, {{"pooling", weights}}), penalty};
}

TextArchitecture bigru_attention_architecture() {
  return {
      .name = "bigru-attention",
      .description = "Bidirectional GRU layers, pooled by context attention",
      .settings = with_text_settings(
          with_pooling_settings(
              {
                  shaping(whole_setting({"hidden", "128", "recurrent units in each direction"}, 1,
                                        4096)),
                  shaping(whole_setting({"layers", "2", "recurrent layers"}, 1, 16)),
                  shaping(choice_setting({"cell", "gru", "the kind of recurrent unit"},
                                         {"gru", "lstm"})),
              },
              "context"),
          {{"embedding", "300"}}),
      .demo_settings = {{"embedding", "64"},
                        {"hidden", "32"},
                        {"layers", "1"},
                        {"lr", "0.003"},
                        {"attention_lr_scale", "1"},
                        {"word_dropout", "0.1"}},
      .build =
          [](const nn::Scope& scope, const TextSizes& sizes, const Settings& settings) {
            return as_network(
                BiGRUAttention(scope, sizes.vocabulary, sizes.classes,
                               {.embedding = whole(settings, "embedding"),
                                .hidden = whole(settings, "hidden"),
                                .layers = whole(settings, "layers"),
                                .dropout = real(settings, "dropout"),
                                .cell = settings.at("cell") == "gru" ? Cell::gru : Cell::lstm,
                                .pooling = pooling_options(settings)}));
          },
      .prune = prune_bigru,
  };
}

}  // namespace heed::models
