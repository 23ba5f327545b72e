#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include "models/src/text/classifier_state.h"

namespace heed::models {
namespace {

// Of one class against all the others, from logits [classes].
Tensor log_odds(const Tensor& logits, Index label, bool multi_label) {
  if (multi_label) return logits[label];
  return logits[label] - logsumexp(cat({slice(logits, 0, 0, label), slice(logits, 0, label + 1)}));
}

void add_heads(Explanation& explanation, const AttentionMap& map) {
  const Tensor all = map.weights.values().detach();
  const Index tokens = std::ssize(explanation.tokens), heads = all.size(1),
              span = map.tokens_per_place;
  for (Index head = 0; head < heads; ++head) {
    const Tensor column = select(all, 1, head);
    const auto by_place = (column / sum(column)).to_vector<double>();
    std::vector<double> weights(tokens);
    for (Index token = 0; token < tokens; ++token) {
      const Index sharers = std::min(span, tokens - token / span * span);
      weights[token] = by_place[token / span] / static_cast<double>(sharers);
    }
    explanation.heads.push_back(
        {heads == 1 ? map.name : fmt::format("{}, head {}", map.name, head + 1), weights});
  }
}

void add_sentences(Explanation& explanation, const AttentionMap& map,
                   const std::vector<Index>& offsets) {
  const auto weights = map.weights.values().detach().to_vector<double>();
  for (std::size_t i = 0; i < weights.size(); ++i)
    explanation.sentences.push_back({offsets[i], offsets[i + 1], weights[i]});
}

}  // namespace

Explanation TextClassifier::explain(std::string_view text) const {
  const State& model = state();
  const datasets::Document whole = model.encode(text);
  const datasets::Documents ids =
      datasets::documents({truncated(whole, model.max_length, model.keep)});

  Tape tape({.training = false});
  const Tensor words = model.network.embed(ids.sentences).values().detach().with_grad();
  const ClassScores scores = model.network.classify(ids.with_values(words), Attention::keep);
  Explanation explanation{model.predictions(scores.logits)[0], {}, {}, {}};
  check_sound(explanation.prediction.probability);
  explanation.prediction.tokens_cut = datasets::token_count(whole) - words.size(0);
  const Tensor odds =
      log_odds(scores.logits[0], explanation.prediction.top(1)[0], is_multi_label());
  const Tensor slope = tape.gradients(odds, {words}, {.allow_unused = true})[0];
  const auto saliency = sum(slope * words.detach(), -1).to_vector<double>();

  for (const datasets::Token& token :
       truncated(vocabulary().tokenize(text), model.max_length, model.keep)) {
    const bool known = vocabulary().id(token.text) != vocabulary().unknown_id();
    explanation.tokens.push_back(
        {token.begin, token.end, known, 0, saliency[explanation.tokens.size()]});
  }
  for (const AttentionMap& map : scores.attention) {
    map.tokens_per_place > 0 ? add_heads(explanation, map)
                             : add_sentences(explanation, map, ids.sentences.offsets());
  }
  for (const AttentionHead& head : explanation.heads) {
    for (std::size_t i = 0; i < head.weights.size(); ++i)
      explanation.tokens[i].attention +=
          head.weights[i] / static_cast<double>(explanation.heads.size());
  }
  return explanation;
}

}  // namespace heed::models
