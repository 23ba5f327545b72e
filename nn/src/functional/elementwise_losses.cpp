#include <heed/autograd/math.h>
#include <heed/nn/functional/elementwise_losses.h>

#include "autograd/internal/loss_support.h"

namespace heed {

Tensor smooth_l1_loss(const Tensor& predictions, const Tensor& targets,
                      const SmoothL1Options& options) {
  detail::check_elementwise_loss("smooth_l1_loss", predictions, targets);
  detail::check_not_negative("smooth_l1_loss", "beta", options.beta);
  if (options.beta == 0) return l1_loss(predictions, targets, {options.reduction});
  const Tensor losses = huber_loss(predictions, targets, {options.beta, Reduction::none});
  return detail::reduce_losses(losses / options.beta, options.reduction);
}

Tensor smooth_l1_loss(const Sequences& predictions, const Sequences& targets,
                      const SmoothL1Options& options) {
  detail::check_same_lengths("smooth_l1_loss", predictions, targets);
  return smooth_l1_loss(predictions.values(), targets.values(), options);
}

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& targets,
                            const BCEOptions& options) {
  const char* op = "binary_cross_entropy";
  detail::check_elementwise_loss(op, probabilities, targets);
  for (const double target : targets.to_vector<double>())
    detail::check_fraction(op, "each target", target);
  for (const double p : probabilities.to_vector<double>()) {
    if (p < 0 || p > 1)
      throw Error("{0}: {1} is not a probability; for logits, use {0}_with_logits", op, p);
  }
  const Tensor log_yes = clamp(log(probabilities), -100, INFINITY);
  const Tensor log_no = clamp(log1p(-probabilities), -100, INFINITY);
  const Tensor losses = (targets - 1) * log_no - targets * log_yes;
  return detail::reduce_losses(detail::weigh_losses(op, losses, options.example_weights),
                               options.reduction);
}

Tensor binary_cross_entropy(const Sequences& probabilities, const Sequences& targets,
                            const BCEOptions& options) {
  detail::check_same_lengths("binary_cross_entropy", probabilities, targets);
  return binary_cross_entropy(probabilities.values(), targets.values(), options);
}

}  // namespace heed
