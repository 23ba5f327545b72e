// Blending, calibration and thresholds, from any models' scores of held-out rows.
#pragma once

#include "models/src/text/linear/problem.h"

namespace heed::models::sparse {

using Scores = std::vector<float>;  // [held-out rows, units]

// output[unit] = sum(weights[member] * score[member][unit]) + intercepts[unit]
struct Blend {
  std::vector<double> weights;     // None is negative.
  std::vector<double> intercepts;  // Zero for more than two exclusive classes.
  double loss = 0;                 // A row: cross-entropy, or half the squared error.

  Scores apply(std::span<const Scores> members) const;
};

// Minimises the loss on `rows`. With one member this is temperature scaling, or Platt scaling for
// sigmoids. A weak prior draws the weights' sum to `usual_scale`, which matters for few rows.
Blend fit_blend(std::span<const Scores> members, const Targets& targets,
                std::span<const Index> rows, double usual_scale);

// For each label, the probability above which its F1 is highest. The cut is soft while searching,
// so that a rare label's threshold does not hang on one row.
std::vector<float> fit_thresholds(const Scores& logits, const Targets& targets,
                                  std::span<const Index> rows);

}  // namespace heed::models::sparse
