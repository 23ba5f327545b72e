// What the losses share.
#pragma once

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/divisor_tracker.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/reductions.h>

#include "autograd/internal/mapping.h"
#include "core/internal/checks.h"

namespace heed::detail {

inline void check_elementwise_loss(const char* op, const Tensor& predictions,
                                   const Tensor& targets) {
  check_floating(op, predictions);
  check_same_dtype(op, predictions, targets);
  if (predictions.shape() != targets.shape()) {
    throw Error("{}: the predictions {} and the targets {} differ in shape", op,
                predictions.shape(), targets.shape());
  }
}

inline void check_soft_targets(const char* op, const Tensor& targets) {
  if (targets.numel() == 0) return;
  if (const auto least = min(targets.detach()).item<double>(); least < 0)
    throw Error("{}: the targets {} are probabilities, but one is {}", op, targets.shape(), least);
}

inline Tensor weigh_losses(const char* op, const Tensor& losses, const Tensor& weights) {
  if (!weights.defined()) return losses;
  check_same_dtype(op, losses, weights);
  if (broadcast_shape(op, losses.shape(), weights.shape()) != losses.shape()) {
    throw Error("{}: the weights {} do not broadcast to {}", op, weights.shape(), losses.shape());
  }
  return losses * weights;
}

// Applies `reduction`, and tells `fit` what it divided by. `mean` divides by `count`. The mean of
// no losses is 0, as for a batch of empty sequences.
inline Tensor reduce_losses(const Tensor& losses, Reduction reduction, Index count) {
  if (reduction == Reduction::none) return losses;
  if (reduction == Reduction::batchmean) count = losses.rank() > 0 ? losses.size(0) : 1;
  Tensor loss = reduction == Reduction::sum || count == 0 ? sum(losses)
                : count == losses.numel()                 ? mean(losses)
                                                          : sum(losses) / count;
  if (auto* divisors = DivisorTracker::active()) {
    reduction == Reduction::sum ? divisors->set_kind(loss, DivisorTracker::Kind::summed_loss)
                                : divisors->on_loss(loss, count, count);
  }
  return loss;
}

inline Tensor reduce_losses(const Tensor& losses, Reduction reduction) {
  return reduce_losses(losses, reduction, losses.numel());
}

}  // namespace heed::detail
