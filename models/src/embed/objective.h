// An embedder's loss on a batch of pairs.
#pragma once

#include <heed/optim/reports.h>

#include "models/src/embed/encoded_pairs.h"

namespace heed::models {

// The losses compare the pairs of a batch with each other. So every rank takes the whole batch,
// encodes a share of it, and gets the other vectors from the other ranks.
class PairObjective {
 public:
  PairObjective(const EmbedModel& model, const EncodedPairs& pairs);

  // `batch` has positions in the pairs.
  optim::BatchResult operator()(const std::vector<Index>& batch) const;

 private:
  // `a` and `b` are [batch, width].
  Tensor in_batch_loss(const Tensor& a, const Tensor& b, const std::vector<Index>& batch) const;
  Tensor score_loss(const Tensor& cosines, const std::vector<Index>& batch) const;

  const EmbedModel& model_;
  const EncodedPairs& pairs_;
  double lowest_ = 0, highest_ = 0;  // Of the scores.
};

}  // namespace heed::models
