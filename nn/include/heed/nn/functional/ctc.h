// Connectionist temporal classification (Graves et al. 2006). An alignment gives each frame a
// class, and stands for what is left once repeats are merged and then blanks removed.
#pragma once

#include <heed/autograd/losses.h>

namespace heed {

struct CTCOptions {
  Index blank = 0;
  /// `mean` divides each loss by its target's length (at least 1), and then averages over the
  /// batch. `batchmean` only does the second. `none` gives [batch].
  Reduction reduction = Reduction::mean;
  /// A target that cannot be aligned has the loss 0 rather than infinity. Either way, its gradient
  /// is 0.
  bool zero_infinity = false;
};

/// -log of the total probability of each target's alignments. `log_probs` are [frames, classes],
/// as from `log_softmax(logits, -1)`. `targets` are i64 [labels], with no blanks.
Tensor ctc_loss(const Sequences& log_probs, const Sequences& targets,
                const CTCOptions& options = {});

struct CTCDecodeOptions {
  Index blank = 0;
};

/// What the likeliest alignment stands for. `scores` are logits or log-probabilities.
Sequences ctc_greedy_decode(const Sequences& scores, const CTCDecodeOptions& options = {});

}  // namespace heed
