// A conditional random field (CRF), as the last layer of a tagger.
#pragma once

#include <heed/nn/functional/crf.h>
#include <heed/nn/parameters.h>

namespace heed::nn {

/// Booleans, false for what is forbidden; undefined allows everything. They hold in training and in
/// decoding, and are not saved with the parameters.
struct CRFOptions {
  Tensor allowed_transitions = {};  ///< [from, to]
  Tensor allowed_start = {};        ///< [tags]
  Tensor allowed_end = {};          ///< [tags]
};

/// A linear-chain CRF over emissions [tokens, tags] or [batch, time, tags]: see
/// functional/crf.h. Parameters, as in pytorch-crf: `start_transitions` and `end_transitions`
/// [tags], and `transitions` [from, to].
class CRF : Layer {
 public:
  CRF(const Scope& scope, Index tags, const CRFOptions& options = {});

  /// The log-likelihood of each sequence's tags: [batch].
  Tensor operator()(const Sequences& emissions, const Sequences& tags) const;
  Tensor operator()(const Tensor& emissions, const Tensor& tags) const;
  /// The negative log-likelihood, by default per token.
  Tensor loss(const Sequences& emissions, const Sequences& tags,
              const CRFLossOptions& options = {}) const;
  Tensor loss(const Tensor& emissions, const Tensor& tags,
              const CRFLossOptions& options = {}) const;
  /// The probability of each tag at each token.
  Sequences marginals(const Sequences& emissions) const;
  Tensor marginals(const Tensor& emissions) const;
  /// The likeliest tags.
  Sequences decode(const Sequences& emissions) const;
  Tensor decode(const Tensor& emissions) const;

  /// The parameters, with -inf for what is forbidden.
  CRFScores scores() const;

 private:
  CRFScores parameters_;
  CRFOptions options_;
};

}  // namespace heed::nn
