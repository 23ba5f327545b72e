#include "models/src/text/objective.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <algorithm>

#include "models/src/text/augmentation.h"

namespace heed::models {
namespace {

optim::BatchResult batch_loss(const ClassScores& scores, const datasets::TextBatch& batch,
                              const Tensor& class_weights) {
  const Tensor& logits = scores.logits;
  const auto count = static_cast<double>(batch.size());
  Tensor loss, is_right;
  if (batch.labels.rank() == 1) {
    // A weighted mean within the batch would undo part of the weighting.
    loss = cross_entropy(logits, batch.labels,
                         {.class_weights = class_weights, .reduction = Reduction::sum}) /
           count;
    is_right = eq(argmax(logits, -1), batch.labels);
  } else {
    loss =
        binary_cross_entropy_with_logits(logits, batch.labels, {.positive_weights = class_weights});
    is_right = eq(sum(ne(gt(logits, 0), gt(batch.labels, 0)), -1), 0);
  }
  return {scores.penalty.defined() ? loss + scores.penalty : loss,
          count,
          {{"accuracy", sum(is_right).item<double>() / count}},
          batch.tokens.values().numel()};
}

// `slope`, scaled in each text to `share` of the length of its `words`. Both are [tokens, width].
Tensor step_along(const Tensor& slope, const Tensor& words, const Sequences& texts, double share) {
  const auto lengths = [&](const Tensor& vectors) {  // [batch, 1]
    return sqrt(sum(sum(texts.with_values(vectors * vectors)), -1, {.keepdim = true}));
  };
  return slope * broadcast(share * lengths(words) / (lengths(slope) + 1e-12), texts).values();
}

}  // namespace

Tensor balancing_weights(const datasets::TextDataset& train) {
  const std::vector<Index> counts = class_counts(train);
  const Index present = std::ssize(counts) - std::count(counts.begin(), counts.end(), 0);
  std::vector<float> weights(counts.size());
  std::transform(counts.begin(), counts.end(), weights.begin(), [&](Index count) {
    const Index over = train.is_multi_label() ? train.size() - count : train.size();
    const Index under = train.is_multi_label() ? count : count * present;
    return over == 0 || under == 0 ? 1 : static_cast<float>(over) / static_cast<float>(under);
  });
  return tensor(weights);
}

optim::BatchResult Objective::operator()(const datasets::TextBatch& batch) const {
  const Tensor added = evidence ? evidence(batch) : Tensor();
  const auto loss_of = [&](const Tensor& vectors, const Tensor& more) {
    const Tensor inputs = more.defined() ? vectors + more : vectors;
    return batch_loss(network.classify(batch.documents.with_values(inputs), Attention::skip), batch,
                      class_weights);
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
