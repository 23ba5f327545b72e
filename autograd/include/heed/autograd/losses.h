// Loss functions. Predictions and targets must agree in shape: nothing broadcasts between them. On
// Sequences, each token is an example, and `Reduction::none` gives a tensor with a row per token.
#pragma once

#include <heed/core/sequences.h>

namespace heed {

/// `batchmean` divides the sum by the size of the first axis.
enum class Reduction { mean, sum, none, batchmean };

struct CrossEntropyOptions {
  Tensor class_weights = {};    ///< [classes]
  Tensor example_weights = {};  ///< Shaped like the logits, less their last axis.
  double label_smoothing = 0;
  /// A target of this value counts for nothing.
  Index ignore_index = -100;
  /// The mean divides by the total weight of the counted targets, and is 0 if there are none.
  Reduction reduction = Reduction::mean;
};

/// For logits [..., classes] and i64 targets [...], or soft targets: probabilities shaped like the
/// logits. With those, the class weights stay out of the mean's divisor, as in PyTorch, and a class
/// of probability 0 may have the logit -inf.
Tensor cross_entropy(const Tensor& logits, const Tensor& targets,
                     const CrossEntropyOptions& options = {});
Tensor cross_entropy(const Sequences& logits, const Sequences& targets,
                     const CrossEntropyOptions& options = {});

/// As for `cross_entropy`.
struct NLLOptions {
  Tensor class_weights = {};
  Tensor example_weights = {};
  Index ignore_index = -100;
  Reduction reduction = Reduction::mean;
};

/// Minus the log-probability [..., classes] of each i64 target [...].
Tensor nll_loss(const Tensor& log_probs, const Tensor& targets, const NLLOptions& options = {});
Tensor nll_loss(const Sequences& log_probs, const Sequences& targets,
                const NLLOptions& options = {});

struct KLDivOptions {
  /// As in PyTorch, `mean` divides by the elements. The mean divergence of the rows is `batchmean`.
  Reduction reduction = Reduction::mean;
  /// The targets are log-probabilities too.
  bool log_target = false;
};

/// The terms of the Kullback-Leibler divergence, targets * (log(targets) - log_probs). A target of
/// 0 gives 0, and no gradient.
Tensor kl_div(const Tensor& log_probs, const Tensor& targets, const KLDivOptions& options = {});
Tensor kl_div(const Sequences& log_probs, const Sequences& targets,
              const KLDivOptions& options = {});

struct BinaryCrossEntropyOptions {
  Tensor example_weights = {};   ///< Scales each loss. It broadcasts to the logits.
  Tensor positive_weights = {};  ///< Scales each loss's positive term, and broadcasts too.
  /// The mean divides by the number of elements.
  Reduction reduction = Reduction::mean;
};

/// Targets are floats between 0 and 1.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        const BinaryCrossEntropyOptions& options = {});
Tensor binary_cross_entropy_with_logits(const Sequences& logits, const Sequences& targets,
                                        const BinaryCrossEntropyOptions& options = {});

struct MseOptions {
  Reduction reduction = Reduction::mean;
};

Tensor mse_loss(const Tensor& predictions, const Tensor& targets, const MseOptions& options = {});
Tensor mse_loss(const Sequences& predictions, const Sequences& targets,
                const MseOptions& options = {});

struct L1Options {
  Reduction reduction = Reduction::mean;
};

/// The mean absolute error, `abs(predictions - targets)`.
Tensor l1_loss(const Tensor& predictions, const Tensor& targets, const L1Options& options = {});
Tensor l1_loss(const Sequences& predictions, const Sequences& targets,
               const L1Options& options = {});

struct HuberOptions {
  /// The error at which the loss turns from quadratic to linear.
  double delta = 1;
  Reduction reduction = Reduction::mean;
};

Tensor huber_loss(const Tensor& predictions, const Tensor& targets,
                  const HuberOptions& options = {});
Tensor huber_loss(const Sequences& predictions, const Sequences& targets,
                  const HuberOptions& options = {});

}  // namespace heed
