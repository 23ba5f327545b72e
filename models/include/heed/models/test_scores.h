#pragma once

#include <heed/core/dtype.h>

#include <optional>

namespace heed::models {

/// A test split scored whole, so that it compares with published figures, and again without the
/// rows that the model has trained or validated on.
template <class Scores>
struct TestScores {
  Scores all;
  /// The rows that it has seen, as far as its record goes.
  Index overlap = 0;
  /// Only if it has seen some rows, and not all.
  std::optional<Scores> without_overlap = {};
};

}  // namespace heed::models
