#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/models/han.h>

#include "models/src/text/networks/parts.h"

namespace heed::models {

HAN::HAN(const nn::Scope& scope, Index vocabulary_size, Index classes, const HANOptions& options)
    : embed_(word_table(scope, vocabulary_size, options.embedding)),
      word_rnn_(scope / "word_rnn", options.embedding, options.hidden, {.bidirectional = true}),
      sentence_rnn_(scope / "sentence_rnn", 2 * options.hidden, options.hidden,
                    {.bidirectional = true}),
      word_pool_(scope / "pool" / "words", 2 * options.hidden),
      sentence_pool_(scope / "pool" / "sentences", 2 * options.hidden),
      out_(scope / "out", 2 * options.hidden, classes),
      dropout_(options.dropout) {}

ClassScores HAN::classify(const datasets::Documents& words, Attention attention) const {
  const auto [sentences, word_weights] = word_pool_(word_rnn_(words.sentences).outputs);
  const auto [document, sentence_weights] =
      sentence_pool_(sentence_rnn_(Sequences(sentences, words.sentence_counts)).outputs);
  ClassScores scores{out_(dropout(document, dropout_))};
  if (attention == Attention::keep) {
    const Sequences overall = word_weights * broadcast(sentence_weights.values(), word_weights);
    scores.attention = {{"words", words.with_values(overall.values()).joined()},
                        {"sentences", sentence_weights, 0}};
  }
  return scores;
}

namespace {

struct HANArchitecture : WordArchitecture {
  HANArchitecture() {
    embedding = 200;
    lr = 0.002;
    vocabulary_size = 30'000;
    reads_sentences = true;
  }

  void declare(SettingList& list) override {
    list.add_shape("hidden", hidden, integers(1, 4096),
                   "GRU units in each direction, at both levels");
    WordArchitecture::declare(list);
  }

  void use_demo_sizes() override {
    embedding = 64;
    hidden = 32;
    lr = 0.003;
    attention_lr_scale = 1;
    word_dropout = 0.1;
  }

  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override {
    return as_network(HAN(scope, vocabulary.size(), head.outputs(), {embedding, hidden, dropout}));
  }

  void prune(PruningPlan& plan) override {
    const std::pair<Index, Index> sizes = plan.shrink(hidden);
    plan.add_recurrent_units("word_rnn", 1, 3, sizes, [](Index first) {
      return inputs_of("pool.words.project", first) +
             UnitPlaces{{"sentence_rnn.weight_ih_l0", 1, first},
                        {"sentence_rnn.weight_ih_l0_reverse", 1, first}};
    });
    plan.add_recurrent_units("sentence_rnn", 1, 3, sizes, [](Index first) {
      return inputs_of("pool.sentences.project", first) + inputs_of("out", first);
    });
    for (const char* pool : {"pool.words", "pool.sentences"})
      plan.add_pool_units(pool, 2 * sizes.first, 2 * sizes.second);
  }

  Index hidden = 50;
};

}  // namespace

BundledModel han_model() {
  return {"han", "Hierarchical attention, over each sentence's words and then over the sentences",
          defaults_of<HANArchitecture>};
}

}  // namespace heed::models
