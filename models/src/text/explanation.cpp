#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include <algorithm>
#include <cmath>

#include "models/src/text/occlusion.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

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

// The gradient of the log-odds, for `logits` [1, classes].
Tensor log_odds_slope(const Tensor& logits, Index label, bool multi_label) {
  Tape tape({.training = false});
  const Tensor leaf = logits.detach().with_grad();
  return tape.gradients(sum(log_odds(leaf, label, multi_label)), {leaf})[0];
}

// `slope` [1, classes] is that of the log-odds, for the branch's logits.
std::vector<ExplainedNgram> ngrams_counted(const NgramBranch& branch, const TokenIds& text,
                                           const Tensor& slope) {
  const std::vector<NgramTable::Match> matches = branch.table().find(text);
  std::vector<Index> rows(matches.size());
  std::ranges::transform(matches, rows.begin(), &NgramTable::Match::row);
  const auto weights = sum(branch.logits_of(rows) * slope, -1).to_vector<double>();
  std::vector<ExplainedNgram> ngrams(matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i)
    ngrams[i] = {matches[i].first_token, matches[i].end_token, weights[i]};
  std::ranges::stable_sort(ngrams, {},
                           [](const ExplainedNgram& one) { return -std::abs(one.weight); });
  return ngrams;
}

}  // namespace

Explanation TextClassifier::explain(std::string_view text) const {
  const State& model = state();
  const datasets::Document whole = model.encode(text);
  const datasets::Document read = truncated(whole, model.max_length, model.keep);
  const datasets::Documents ids = datasets::documents({read});

  const ClassScores scores = [&] {
    const Tape inference({.record = false});
    return model.classify(ids, model.embed(ids), Attention::keep);
  }();
  Explanation explanation{model.predictions(scores.logits)[0], {}, {}, {}, {}};
  check_sound(explanation.prediction.probability);
  explanation.prediction.tokens_cut = datasets::token_count(whole) - datasets::token_count(read);
  const Index label = explanation.prediction.top(1)[0];
  if (model.ngrams) {
    explanation.ngrams = ngrams_counted(
        *model.ngrams, token_ids(ids.joined())[0],
        real(settings(), "ngram_weight") * log_odds_slope(scores.logits, label, is_multi_label()));
  }

  const std::vector<datasets::Token> tokens =
      truncated(vocabulary().tokenize(text), model.max_length, model.keep);
  const std::vector<double> saliency = occlusion(model, read, text, tokens, label);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool known = vocabulary().id(tokens[i].text) != vocabulary().unknown_id();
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
