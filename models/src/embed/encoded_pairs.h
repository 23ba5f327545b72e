// Pairs of texts as token ids, for training and for scoring.
#pragma once

#include <heed/datasets/token_statistics.h>

#include "models/src/embed/embed_model.h"

namespace heed::models {

// Texts that the model reads alike count as one.
struct EncodedPairs {
  // An error unless the data has pairs, and either values or just one class. `answers` are further
  // candidates for retrieval.
  EncodedPairs(const EmbedModel& model, const datasets::TextDataset& data,
               const EmbedOptions& options = {}, const Lines& answers = {});

  Index size() const { return std::ssize(firsts); }
  // Whether those two of `texts` are the same, or some pair joins them in either order. If so,
  // neither is a negative for the other.
  bool are_related(Index a, Index b) const {
    return a == b || std::ranges::binary_search(partners[a], b);
  }

  std::vector<std::vector<Index>> texts;     // Each distinct one, with its markers.
  std::vector<Index> firsts, seconds;        // Of each pair, as positions in `texts`.
  std::vector<Index> candidates;             // The distinct second texts and answers, rising.
  std::vector<double> scores;                // Of each pair, or empty if they all match.
  std::vector<std::vector<Index>> partners;  // Of each text, in rising order.
  datasets::TokenStatistics statistics;
};

}  // namespace heed::models
