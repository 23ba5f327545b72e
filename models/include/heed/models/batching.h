// One batch of the inputs of several callers, as a server makes.
#pragma once

#include <heed/models/model.h>

namespace heed::models {

/// Which random numbers an input gets.
struct Draws {
  std::uint64_t seed = 0;  ///< As `AnswerOptions::seed`.
  Index position = 0;      ///< Among its own caller's inputs.
};

/// As `Model::answer`, but each input has its own `draws`, in place of the options' `seed` and
/// `first`. So its `Answer::json` is what its caller would get alone, even if it is sampled.
std::vector<Answer> answer_together(const Model& model, const std::vector<std::string>& inputs,
                                    const std::vector<Draws>& draws,
                                    const AnswerOptions& options = {});

}  // namespace heed::models
