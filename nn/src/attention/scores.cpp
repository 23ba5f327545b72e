#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/memory_ops.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/nn/scores.h>

#include "nn/src/attention/score_support.h"
#include "nn/src/layer_support.h"

namespace heed::nn {

DotScore::DotScore(const Scope&, Index query_width, Index memory_width) {
  if (query_width == memory_width) return;
  throw Error(
      "a dot score needs queries as wide as the memory, not {} and {}; a general one does not",
      query_width, memory_width);
}

Scored DotScore::score(const Queries& queries, const Sequences& keys) const {
  return {dot_scores(queries.vectors, keys, queries.sources)};
}

Sequences ScaledDotScore::prepare(const Sequences& memory) const {
  return memory / std::sqrt(static_cast<double>(memory.values().size(-1)));
}

GeneralScore::GeneralScore(const Scope& scope, Index query_width, Index memory_width)
    : key_(scope / "key", memory_width, query_width, {.bias = false}) {}

Scored GeneralScore::score(const Queries& queries, const Sequences& keys) const {
  return {dot_scores(queries.vectors, keys, queries.sources)};
}

MLPScore::MLPScore(const Scope& scope, Index query_width, Index memory_width,
                   const MLPScoreOptions& options)
    : query_units_(scope / "query" / 0, query_width, options.hidden),
      query_(scope / "query" / 1, options.hidden, options.hidden),
      key_units_(scope / "key" / 0, memory_width, options.hidden),
      // A bias would raise all of a query's scores alike.
      key_(scope / "key" / 1, options.hidden, options.hidden, {.bias = false}) {}

Sequences MLPScore::prepare(const Sequences& memory) const {
  return key_(relu(key_units_(memory)));
}

Scored MLPScore::score(const Queries& queries, const Sequences& keys) const {
  return {dot_scores(query_(relu(query_units_(queries.vectors))), keys, queries.sources)};
}

AdditiveScore::AdditiveScore(const Scope& scope, Index query_width, Index memory_width,
                             const AdditiveScoreOptions& options)
    : key_(scope / "key", memory_width, options.hidden == 0 ? query_width : options.hidden,
           {.bias = false}),
      query_(scope / "query", query_width, hidden(), {.bias = false}),
      v_(scope / "v", hidden(), 1, {.bias = false}) {
  if (options.coverage)
    coverage_.emplace(scope / "coverage", 1, hidden(), LinearOptions{.bias = false});
}

Scored AdditiveScore::score(const Queries& queries, const Sequences& keys) const {
  return score_with(queries, keys, {});
}

Scored AdditiveScore::score_with(const Queries& queries, const Sequences& keys,
                                 Sequences term) const {
  const Tensor query = query_(queries.vectors);
  if (coverage_) {
    const Sequences covered = (*coverage_)(or_zeros(queries.coverage, keys, queries.sources));
    term = term.defined() ? term + covered : covered;
  }
  if (!term.defined())
    return {additive_scores(query, keys, queries.sources, v_.effective_weight())};
  const Sequences own_keys = index_select(keys, queries.sources) + term;
  return {additive_scores(query, own_keys, each_its_own(own_keys), v_.effective_weight())};
}

LocationAwareScore::LocationAwareScore(const Scope& scope, Index query_width, Index memory_width,
                                       const LocationAwareScoreOptions& options)
    : AdditiveScore(scope, query_width, memory_width, {options.hidden, options.coverage}),
      convolve_(scope / "conv", 1, options.filters, options.filter_size,
                {.padding = Padding::same, .bias = false}),
      location_(scope / "location", options.filters, hidden(), {.bias = false}) {}

Scored LocationAwareScore::score(const Queries& queries, const Sequences& keys) const {
  return score_with(queries, keys,
                    location_(convolve_(or_zeros(queries.previous, keys, queries.sources))));
}

LocationScore::LocationScore(const Scope& scope, Index query_width, Index, Index max_length)
    : query_(scope / "query", query_width, max_length, {.bias = false}) {}

Scored LocationScore::score(const Queries& queries, const Sequences& keys) const {
  if (const Index most = query_.weight().size(0); keys.max_length() > most)
    throw Error("LocationScore: {} tokens do not fit the {} positions", keys.max_length(), most);
  return {Sequences::from_padded(unsqueeze(query_(queries.vectors), -1),
                                 lengths_read(keys, queries.sources))};
}

GatedScore::GatedScore(const Scope& scope, Index query_width, Index memory_width,
                       const ScoreMaker& inner)
    : query_gate_(scope / "query_gate", query_width, query_width, {.bias = false}),
      key_gate_(scope / "key_gate", memory_width, memory_width, {.bias = false}),
      steer_(scope / "steer", query_width, memory_width, {.bias = false}),
      inner_(made("GatedScore", inner, scope / "inner", query_width, memory_width)) {}

// [h; Wk h]
Sequences GatedScore::prepare(const Sequences& memory) const {
  return cat({memory, key_gate_(memory)});
}

Scored GatedScore::score(const Queries& queries, const Sequences& keys) const {
  const Tensor& s = queries.vectors;
  const Sequences own = index_select(keys, queries.sources);
  const std::vector<Tensor> halves = split(own.values(), own.values().size(1) / 2, 1);
  const Sequences h =
      own.with_values(halves[0] * sigmoid(halves[1] + broadcast(steer_(s), own).values()));

  Queries gated = queries;
  gated.vectors = s * sigmoid(query_gate_(s));
  gated.sources = each_its_own(h);
  Scored scored = inner_->score(gated, inner_->prepare(h));
  if (!scored.values.defined()) scored.values = h;
  return scored;
}

}  // namespace heed::nn
