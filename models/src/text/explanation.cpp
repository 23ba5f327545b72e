#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include <algorithm>
#include <cmath>

#include "models/src/text/occlusion.h"

namespace heed::models {
namespace {

void add_heads(Attribution& explanation, const AttentionMap& map) {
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

void add_sentences(Attribution& explanation, const AttentionMap& map,
                   const std::vector<Index>& offsets) {
  const auto weights = map.weights.values().detach().to_vector<double>();
  for (std::size_t i = 0; i < weights.size(); ++i)
    explanation.sentences.push_back({offsets[i], offsets[i + 1], weights[i]});
}

// The gradient of the explained score, for `outputs` [1, outputs].
Tensor score_slope(const TextHead& head, const Tensor& outputs, Index output) {
  Tape tape({.training = false});
  const Tensor leaf = outputs.detach().with_grad();
  return tape.gradients(sum(explained_score(head, leaf, output)), {leaf})[0];
}

}  // namespace

Attribution TextModel::attribution(std::string_view text, Index output) const {
  const TextArchitecture& cut = architecture();
  const datasets::Document read = truncated(encode(text), cut.max_length, cut.keep);
  const datasets::Documents ids = datasets::documents({read});
  const ClassScores scores = [&] {
    const Tape inference({.record = false});
    return network->predict(ids, Attention::keep);
  }();
  Attribution explanation;
  explanation.ngrams = network->ngrams(ids.joined(), score_slope(*head, scores.logits, output));
  std::ranges::stable_sort(explanation.ngrams, {},
                           [](const ExplainedNgram& one) { return -std::abs(one.weight); });

  const std::vector<datasets::Token> tokens =
      truncated(vocabulary.tokenize(text), cut.max_length, cut.keep);
  const std::vector<double> saliency = occlusion(*this, read, text, tokens, output);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool known = vocabulary.id(tokens[i].text) != vocabulary.unknown_id();
    explanation.tokens.push_back({tokens[i].begin, tokens[i].end, known, 0, saliency[i]});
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
