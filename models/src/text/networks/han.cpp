#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/models/han.h>

#include "models/src/text/architecture.h"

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

TextArchitecture han_architecture() {
  return {
      .name = "han",
      .description =
          "Hierarchical attention, over each sentence's words and then over the sentences",
      .settings = with_text_settings(
          {shaping(whole_setting({"hidden", "50", "GRU units in each direction, at both levels"}, 1,
                                 4096))},
          {{"embedding", "200"}, {"lr", "0.002"}, {"vocabulary_size", "30000"}}),
      .demo_settings = {{"embedding", "64"},
                        {"hidden", "32"},
                        {"lr", "0.003"},
                        {"attention_lr_scale", "1"},
                        {"word_dropout", "0.1"}},
      .reads_sentences = true,
      .build =
          [](const nn::Scope& scope, const TextSizes& sizes, const Settings& settings) {
            return as_network(HAN(scope, sizes.vocabulary, sizes.classes,
                                  {.embedding = whole(settings, "embedding"),
                                   .hidden = whole(settings, "hidden"),
                                   .dropout = real(settings, "dropout")}));
          },
      .prune =
          [](PruningPlan& plan) {
            const std::pair<Index, Index> hidden = plan.shrink("hidden");
            plan.add_recurrent_units("word_rnn", 1, 3, hidden, [](Index first) {
              return inputs_of("pool.words.project", first) +
                     UnitPlaces{{"sentence_rnn.weight_ih_l0", 1, first},
                                {"sentence_rnn.weight_ih_l0_reverse", 1, first}};
            });
            plan.add_recurrent_units("sentence_rnn", 1, 3, hidden, [](Index first) {
              return inputs_of("pool.sentences.project", first) + inputs_of("out", first);
            });
            for (const char* pool : {"pool.words", "pool.sentences"})
              plan.add_pool_units(pool, 2 * hidden.first, 2 * hidden.second);
          },
  };
}

}  // namespace heed::models
