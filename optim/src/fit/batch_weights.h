// How much each batch counts for, in a step and in an epoch's means.
#pragma once

#include <heed/optim/detail/batch_source.h>

#include <vector>

#include "optim/src/fit/fit_state.h"

namespace heed::detail {

// A term of a loss whose count was inferred.
struct CountedTerm {
  double count;
  double value;
  double share;  // Its count over the batch's.
  bool is_known_mean;
};

struct WeightedBatch {
  optim::BatchResult result;
  double count = 0;
  double metrics_count = 0;
  std::vector<CountedTerm> terms = {};  // Empty if the count was given, or is the examples.
  bool is_sum = false;
};

// Runs the loss, and finds what it is a mean over.
WeightedBatch weighted_batch(const BatchSource::Compute& compute);

// Of the batches in one step, or in one validation.
struct BatchTotals {
  double count = 0;
  double loss = 0;
  Index tokens = 0;
  MetricMeans means;
  std::vector<CountedTerm> first_terms;

  void add(const WeightedBatch& batch);
};

// An error unless one weight for each of two batches gives their joint gradient. None does if their
// losses add up means over counts that are not in proportion, such as tokens and sentences.
void check_in_proportion(const std::vector<CountedTerm>& first,
                         const std::vector<CountedTerm>& second);

}  // namespace heed::detail
