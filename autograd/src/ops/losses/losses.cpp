// The losses that compare element with element, and every loss on Sequences.
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>

#include "autograd/internal/loss_support.h"

namespace heed {
using namespace detail;

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        const BinaryCrossEntropyOptions& options) {
  const char* op = "binary_cross_entropy_with_logits";
  check_elementwise_loss(op, logits, targets);
  for (const double target : targets.to_vector<double>()) check_fraction(op, "each target", target);
  // -log(sigmoid(x)) is softplus(-x), which neither overflows nor rounds to a zero gradient.
  const Tensor positive = weigh_losses(op, targets * softplus(-logits), options.positive_weights);
  return reduce_losses(
      weigh_losses(op, positive + (1 - targets) * softplus(logits), options.example_weights),
      options.reduction);
}

Tensor mse_loss(const Tensor& predictions, const Tensor& targets, const MseOptions& options) {
  check_elementwise_loss("mse_loss", predictions, targets);
  return reduce_losses(pow(predictions - targets, 2), options.reduction);
}

Tensor l1_loss(const Tensor& predictions, const Tensor& targets, const L1Options& options) {
  check_elementwise_loss("l1_loss", predictions, targets);
  return reduce_losses(abs(predictions - targets), options.reduction);
}

Tensor kl_div(const Tensor& log_probs, const Tensor& targets, const KLDivOptions& options) {
  check_elementwise_loss("kl_div", log_probs, targets);
  if (!options.log_target) check_soft_targets("kl_div", targets);
  const Tensor p = options.log_target ? exp(targets) : targets, absent = eq(p, 0);
  const Tensor log_p = options.log_target ? where(absent, 0, targets) : log(where(absent, 1, p));
  return reduce_losses(p * (log_p - where(absent, 0, log_probs)), options.reduction);
}

Tensor huber_loss(const Tensor& predictions, const Tensor& targets, const HuberOptions& options) {
  check_elementwise_loss("huber_loss", predictions, targets);
  check_above_zero("huber_loss", "delta", options.delta);
  const Tensor error = predictions - targets;
  const Tensor slope = clamp(error, -options.delta, options.delta);
  return reduce_losses(slope * (error - slope / 2), options.reduction);
}

#define HEED_LOSS_ON_SEQUENCES(name, Options)                                         \
  Tensor name(const Sequences& x, const Sequences& targets, const Options& options) { \
    check_same_lengths(#name, x, targets);                                            \
    return name(x.values(), targets.values(), options);                               \
  }
HEED_LOSS_ON_SEQUENCES(binary_cross_entropy_with_logits, BinaryCrossEntropyOptions)
HEED_LOSS_ON_SEQUENCES(cross_entropy, CrossEntropyOptions)
HEED_LOSS_ON_SEQUENCES(huber_loss, HuberOptions)
HEED_LOSS_ON_SEQUENCES(kl_div, KLDivOptions)
HEED_LOSS_ON_SEQUENCES(l1_loss, L1Options)
HEED_LOSS_ON_SEQUENCES(mse_loss, MseOptions)
HEED_LOSS_ON_SEQUENCES(nll_loss, NLLOptions)
#undef HEED_LOSS_ON_SEQUENCES

}  // namespace heed
