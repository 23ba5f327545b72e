#include <heed/autograd/math.h>
#include <heed/models/bigru_attention.h>

#include "models/src/text/networks/parts.h"

namespace heed::models {
namespace {

std::variant<nn::GRU, nn::LSTM> two_way_layers(const nn::Scope& scope,
                                               const BiGRUAttentionOptions& options) {
  const nn::RecurrentOptions stack{.layers = options.layers, .bidirectional = true};
  if (options.cell == Cell::gru) return nn::GRU(scope, options.embedding, options.hidden, stack);
  return nn::LSTM(scope, options.embedding, options.hidden, stack);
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

void BiGRUArchitecture::declare(SettingList& list) {
  list.add_shape("hidden", hidden, integers(1, 4096), "recurrent units in each direction");
  list.add_shape("layers", layers, integers(1, 16), "recurrent layers");
  list.add_shape("cell", cell, one_of<Cell>({{"gru", Cell::gru}, {"lstm", Cell::lstm}}),
                 "the kind of recurrent unit");
  declare_pooling(list, pooling.kind, pooling);
  WordArchitecture::declare(list);
}

void BiGRUArchitecture::use_demo_sizes() {
  embedding = 64;
  hidden = 32;
  layers = 1;
  lr = 0.003;
  attention_lr_scale = 1;
  word_dropout = 0.1;
}

std::unique_ptr<TextNetwork> BiGRUArchitecture::build(const nn::Scope& scope,
                                                      const datasets::Vocabulary& vocabulary,
                                                      const TextHead& head) const {
  return as_network(BiGRUAttention(scope, vocabulary.size(), head.outputs(),
                                   {embedding, hidden, layers, dropout, cell, pooling}));
}

void BiGRUArchitecture::prune(PruningPlan& plan) {
  const std::pair<Index, Index> sizes = plan.shrink(hidden);
  plan.add_recurrent_units("rnn", layers, cell == Cell::gru ? 3 : 4, sizes, [&](Index first) {
    return pooling_inputs(pooling, 2 * sizes.first, first);
  });
  if (pooling.kind != Pool::chain) plan.add_pool_units("pool", 2 * sizes.first, 2 * sizes.second);
}

BundledModel bigru_attention_model() {
  return {"bigru-attention", "Bidirectional GRU layers, pooled by context attention",
          defaults_of<BiGRUArchitecture>};
}

}  // namespace heed::models
