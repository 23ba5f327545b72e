// Variants of the losses in <heed/autograd/losses.h>, which follow the same rules.
#pragma once

#include <heed/autograd/losses.h>

namespace heed {

struct SmoothL1Options {
  /// The error at which the loss turns from quadratic to linear. 0 gives `l1_loss`.
  double beta = 1;
  Reduction reduction = Reduction::mean;
};

/// `huber_loss` over its delta, so that large errors have a slope of 1.
Tensor smooth_l1_loss(const Tensor& predictions, const Tensor& targets,
                      const SmoothL1Options& options = {});
Tensor smooth_l1_loss(const Sequences& predictions, const Sequences& targets,
                      const SmoothL1Options& options = {});

struct BCEOptions {
  Tensor example_weights = {};  ///< Scales each loss. It broadcasts to the probabilities.
  Reduction reduction = Reduction::mean;
};

/// Each logarithm counts as at least -100, and has no gradient below that. After a sigmoid, prefer
/// `binary_cross_entropy_with_logits`, which still learns where the sigmoid rounds to 0 or 1.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& targets,
                            const BCEOptions& options = {});
Tensor binary_cross_entropy(const Sequences& probabilities, const Sequences& targets,
                            const BCEOptions& options = {});

}  // namespace heed
