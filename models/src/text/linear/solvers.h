// Linear solvers. Each call runs on one thread, so its result depends only on its arguments.
#pragma once

#include <heed/core/random.h>

#include <array>

#include "models/src/text/linear/problem.h"

namespace heed::models::sparse {

// Eight models side by side: one pass over the sparse rows serves them all, with SIMD.
inline constexpr int lane_count = 8;
struct alignas(32) Lanes : std::array<float, lane_count> {};
using LaneWeights = std::vector<Lanes>;  // [columns]

Lanes dot(const SparseRow& row, const LaneWeights& weights);

struct Lane {
  Index unit;
  int held_out_fold;
};

// The variance of a weight's Gaussian prior.
enum class Prior {
  uniform,
  naive_bayes,   // |log-count ratio| of the n-gram, after Wang and Manning (2012).
  vectors_only,  // Zero for n-grams.
};

// One-vs-rest SVMs with the squared hinge loss, or ridge regression, by dual coordinate descent
// (Hsieh et al. 2008). Takes at most `lane_count` lanes.
LaneWeights solve_dual(const Problem& problem, std::span<const Lane> lanes, Prior prior, float cost,
                       Generator random);

// Multinomial logistic regression by SGD, regularised by dropout of its inputs:
// [ceil(classes / lane_count)][columns].
std::vector<LaneWeights> solve_softmax(const Problem& problem, int held_out_fold, Generator random);

}  // namespace heed::models::sparse
