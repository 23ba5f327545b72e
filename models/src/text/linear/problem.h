// What the linear solvers learn from.
#pragma once

#include <algorithm>

#include "models/src/text/linear/features.h"

namespace heed::models::sparse {

enum class Objective { single_label, multi_label, regression };

// A unit is one output of the model. Two exclusive classes share one, as the logits [0, z].
struct Targets {
  Objective objective = Objective::single_label;
  Index classes = 0;
  std::vector<std::vector<Index>> labels = {};  // For each row of a classification.
  std::vector<float> values = {};               // For each row of a regression.
  std::vector<float> positive_weights =
      {};  // Of the rows that have each unit's label; empty for 1.

  bool is_regression() const { return objective == Objective::regression; }
  bool is_binary() const { return objective == Objective::single_label && classes == 2; }
  bool is_multiclass() const { return objective == Objective::single_label && classes != 2; }
  Index rows() const { return is_regression() ? std::ssize(values) : std::ssize(labels); }
  Index units() const { return is_regression() || is_binary() ? 1 : classes; }
  bool has(Index row, Index unit) const {
    return std::ranges::find(labels[row], is_binary() ? 1 : unit) != labels[row].end();
  }
};

struct Problem {
  std::vector<SparseRow> rows;
  Index columns;
  Index first_ngram;  // The columns before it are dense.
  Targets targets;
  std::vector<int> fold_of;  // For each row. Some rows are in a fold that is never held out.
  std::vector<float> squared_norms = {};  // For each row.
  // Whether to settle for a few passes over the rows, as thousands of classes must.
  bool is_hurried = false;
};

inline constexpr int no_fold = -1;  // Holds out no row.

}  // namespace heed::models::sparse
