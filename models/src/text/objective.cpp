#include "models/src/text/objective.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/tape.h>

namespace heed::models {
namespace {

// `slope`, scaled in each text to `share` of the length of its `words`. Both are [tokens, width].
Tensor step_along(const Tensor& slope, const Tensor& words, const Sequences& texts, double share) {
  const auto lengths = [&](const Tensor& vectors) {  // [batch, 1]
    return sqrt(sum(sum(texts.with_values(vectors * vectors)), -1, {.keepdim = true}));
  };
  return slope * broadcast(share * lengths(words) / (lengths(slope) + 1e-12), texts).values();
}

}  // namespace

optim::BatchResult Objective::operator()(const datasets::TextBatch& batch) const {
  const TextNetwork& network = *model.network;
  const Tensor added = side_input ? side_input(batch) : Tensor();
  const auto loss_of = [&](const Tensor& vectors, const Tensor& more) {
    const Tensor inputs = more.defined() ? vectors + more : vectors;
    const ClassScores scores =
        network.classify(batch.documents.with_values(inputs), Attention::skip);
    optim::BatchResult result = model.head->loss(scores.logits, batch.labels, loss_weights);
    if (scores.penalty.defined()) result.loss = result.loss + scores.penalty;
    result.tokens = batch.tokens.values().numel();
    return result;
  };
  Tensor words = network.embed(batch.tokens).values();
  if (noise > 0) words = with_noise(words, noise);
  if (adversarial == 0) return loss_of(words, added);

  optim::BatchResult result;
  Tensor slope;
  {
    Tape trial;
    const Tensor movable = words.detach().with_grad();
    result = loss_of(movable, added.defined() ? added.detach() : added);
    slope = trial.gradients(result.loss, {movable}, {.allow_unused = true})[0].detach();
  }
  result.loss =
      loss_of(words + step_along(slope, words.detach(), batch.tokens, adversarial), added).loss;
  return result;
}

}  // namespace heed::models
