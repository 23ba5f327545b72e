// The dynamic programs behind the CRF and CTC: each as one fused op, and as its twin of plain ops.
// They add up probabilities as logarithms, where -inf is "impossible". None checks its arguments.
#pragma once

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>

#include <limits>

namespace heed::detail {

inline constexpr double log_zero = -std::numeric_limits<double>::infinity();

// logsumexp along the last axis, with no NaN in any derivative where all of its terms are -inf.
inline Tensor log_total(const Tensor& terms) {
  const Tensor impossible = eq(max(terms.detach(), -1), log_zero);
  return where(impossible, log_zero, logsumexp(where(unsqueeze(impossible, -1), 0, terms), -1));
}

// The CRF's forward algorithm, for f64 `own` [tokens, tags] and `transitions` [from, to]: what the
// earlier tokens add to each tag's own score. It is 0 at a first token, and after that
//
//     message[t + 1, j] = logsumexp_i(message[t, i] + own[t, i] + transitions[i, j])
Sequences crf_messages(const Sequences& own, const Tensor& transitions);
Sequences composed_crf_messages(const Sequences& own, const Tensor& transitions);

// CTC's loss for each sequence: [batch].
Tensor ctc_losses(const Sequences& log_probs, const Sequences& targets, Index blank);
Tensor composed_ctc_losses(const Sequences& log_probs, const Sequences& targets, Index blank);

}  // namespace heed::detail
