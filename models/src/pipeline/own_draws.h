// For a task that samples by default, and can do so for several callers in one batch.
#pragma once

#include <heed/models/batching.h>

namespace heed::models {

class TakesOwnDraws {
 public:
  virtual ~TakesOwnDraws() = default;

  // As `answer_together`.
  virtual std::vector<Answer> answer_with(const Model& model, const Lines& inputs,
                                          const std::vector<Draws>& draws,
                                          const AnswerOptions& options) const = 0;
};

// Those of one caller's `count` inputs.
inline std::vector<Draws> draws_in_order(std::uint64_t seed, Index first, std::size_t count) {
  std::vector<Draws> all(count);
  for (Draws& one : all) one = {seed, first++};
  return all;
}

}  // namespace heed::models
