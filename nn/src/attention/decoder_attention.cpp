#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/memory_ops.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/nn/decoder_attention.h>

#include "nn/src/attention/score_support.h"
#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

// Stands for the logarithm of 0, whose own derivatives are not numbers.
constexpr double log_of_nothing = -1e4;

// A constant laid out like `scores`, from value(position, length).
template <class Value>
Sequences by_position(const Sequences& scores, const Value& value) {
  std::vector<double> values;
  for (const Index length : scores.lengths()) {
    for (Index j = 0; j < length; ++j) values.push_back(static_cast<double>(value(j, length)));
  }
  return scores.with_values(cast(tensor(values, {values.size(), 1}), scores.values().dtype()));
}

Sequences positions_of(const Sequences& scores) {
  return by_position(scores, [](Index j, Index) { return j; });
}

Sequences log_add_exp(const Sequences& a, const Sequences& b) {
  return maximum(a, b) + softplus(-abs(a - b));
}

}  // namespace

DecoderAttention::DecoderAttention(const Scope& scope, Index query_width, Index memory_width,
                                   const DecoderAttentionOptions& options)
    : name_(scope.name() + "."), options_(options) {
  const char* layer = "DecoderAttention";
  const bool covers = options.decay == AttentionDecay::coverage;
  if (!options.score)
    options_.score = make_score<AdditiveScore>(AdditiveScoreOptions{.coverage = covers});
  score_ = made(layer, options_.score, scope / "score", query_width, memory_width);
  if (covers && !score_->reads_coverage())
    throw Error("{}: coverage needs an additive score, built with .coverage", layer);
  if (options.forward && options.locality != Locality::global)
    throw Error("{}: forward attention needs global attention", layer);
  detail::check_positive(layer, "the window", options.window);
  if (options.locality != Locality::local_p) return;
  centre_units_.emplace(scope / "centre" / 0, query_width, query_width,
                        LinearOptions{.bias = false});
  centre_.emplace(scope / "centre" / 1, query_width, 1, LinearOptions{.bias = false});
}

Sequences& DecoderAttention::carried(DecoderState& state, const char* name) const {
  return state.sequences[name_ + name];
}

void DecoderAttention::prepare(const Sequences& memory, DecoderState& state) const {
  if (!score_) throw Error("DecoderAttention: this layer has been moved from");
  state.memory[name_ + "keys"] = score_->prepare(memory);
  state.memory[name_ + "values"] = memory;
}

Sequences DecoderAttention::offsets_from_centre(const Tensor& queries, const Sequences& scores,
                                                Index step) const {
  if (!centre_)
    return by_position(scores,
                       [&](Index j, Index length) { return j - std::min(step, length - 1); });
  const Sequences share = broadcast(sigmoid((*centre_)(tanh((*centre_units_)(queries)))), scores);
  return positions_of(scores) -
         share * by_position(scores, [](Index, Index length) { return length; });
}

// A position has a score only at the steps when it is `inside` the window.
Sequences DecoderAttention::less_earlier_scores(const Sequences& scores, const Sequences& inside,
                                                DecoderState& state) const {
  Sequences &earlier = carried(state, "earlier"), &has_earlier = carried(state, "has_earlier");
  if (!earlier.defined()) {
    earlier = where(inside, scores, 0);
    has_earlier = inside;
    return scores;
  }
  Sequences lessened = scores - earlier;
  earlier = where(inside, where(has_earlier, log_add_exp(earlier, scores), scores), earlier);
  has_earlier = logical_or(has_earlier, inside);
  return lessened;
}

// In logarithms, because a product of weights over many steps underflows.
Sequences DecoderAttention::moved_forward(const Sequences& scores, DecoderState& state) const {
  Sequences& last = carried(state, "log_weights");
  if (!last.defined())
    last = by_position(scores, [](Index j, Index) { return j == 0 ? 0 : log_of_nothing; });
  const Sequences shifted = last.with_values(slice(pad(last.values(), 0, 1, 0), 0, 0, -1));
  last = log_softmax(scores + where(positions_of(scores) > 0, log_add_exp(last, shifted), last));
  return exp(last);
}

DecoderAttentionResult DecoderAttention::operator()(const Tensor& queries,
                                                    DecoderState& state) const {
  if (!score_ || !state.memory.contains(name_ + "keys"))
    throw Error("DecoderAttention: this state has no memory; call prepare first");
  const Sequences& memory = state.memory.at(name_ + "values");
  Sequences &previous = carried(state, "weights"), &coverage = carried(state, "coverage");
  const Scored scored =
      score_->score({queries, state.sources, previous, coverage, carried(state, "state")},
                    state.memory.at(name_ + "keys"));
  Sequences scores = scored.scores, offsets, inside;
  if (scores.lengths() != lengths_read(memory, state.sources) || scores.values().rank() != 2 ||
      scores.values().size(1) != 1) {
    throw Error(
        "DecoderAttention: the score must give each of {} rows [its keys, 1], not {} rows in {}",
        state.size(), scores.size(), scores.values().shape());
  }

  const bool is_local = options_.locality != Locality::global;
  if (is_local) {
    offsets = offsets_from_centre(queries, scores, state.step);
    inside = abs(offsets) <= options_.window;
  }
  if (options_.decay == AttentionDecay::temporal)
    scores = less_earlier_scores(scores, is_local ? inside : positions_of(scores) >= 0, state);
  if (is_local) scores = where(inside, scores, -INFINITY);
  Sequences weights = options_.forward ? moved_forward(scores, state) : softmax(scores);
  if (centre_) weights = weights * exp(-2 * pow(offsets / options_.window, 2));

  Tensor penalty;
  if (options_.decay == AttentionDecay::coverage) {
    const Sequences covered = or_zeros(coverage, memory, state.sources);
    penalty = squeeze(sum(minimum(weights, covered)), 1);
    coverage = covered + weights;
  }
  previous = weights;
  carried(state, "state") = scored.state;
  return {scored.values.defined() ? weighted_sum(scored.values, weights)
                                  : weighted_sum(memory, weights, state.sources),
          weights, penalty};
}

}  // namespace heed::nn
