// The linear-chain conditional random field (Lafferty et al. 2001). Emissions are Sequences
// [tokens, tags], and a path is i64 Sequences [tokens] of the same lengths. Its score is
//
//     start[y_0] + sum_t emissions[t, y_t] + sum_t transitions[y_t, y_t+1] + end[y_last]
//
// and its probability exp(score) / Z. Any of those terms may be -inf, which forbids it. An empty
// sequence has one path, of score 0.
#pragma once

#include <heed/autograd/losses.h>

namespace heed {

struct CRFScores {
  Tensor transitions;  ///< [from, to]
  Tensor start = {};   ///< [tags], or undefined for zeros.
  Tensor end = {};     ///< [tags], or undefined for zeros.
};

/// log Z for each sequence: [batch]. It is -inf where every path is forbidden.
Tensor crf_log_partition(const Sequences& emissions, const CRFScores& scores);

/// The log-probability of each sequence's path: [batch]. For a forbidden path it is -inf, and its
/// gradient 0.
Tensor crf_log_likelihood(const Sequences& emissions, const Sequences& tags,
                          const CRFScores& scores);

struct CRFLossOptions {
  /// `mean` divides by the tokens, and `batchmean` by the sequences. `none` gives [batch].
  Reduction reduction = Reduction::mean;
};

/// The negative log-likelihood. A forbidden path is an error that says where.
Tensor crf_loss(const Sequences& emissions, const Sequences& tags, const CRFScores& scores,
                const CRFLossOptions& options = {});

/// The probability of each tag at each token: [tokens, tags]. Zeros where every path is forbidden.
Sequences crf_marginals(const Sequences& emissions, const CRFScores& scores);

/// The likeliest paths, by Viterbi's algorithm. Ties go to the lower tag, from the last token back.
Sequences crf_decode(const Sequences& emissions, const CRFScores& scores);

}  // namespace heed
