// The parts behind a Model, for tests that build them without training.
#pragma once

#include "models/src/classify/classes.h"
#include "models/src/pipeline/task.h"

namespace heed::testing {

template <class Kind>
std::unique_ptr<Kind> architecture_with(const std::string& model,
                                        const models::Settings& settings) {
  auto architecture = models::as<Kind>(models::bundled_model(model).make());
  architecture->choose(settings);
  return architecture;
}

inline std::shared_ptr<models::Classes> head_of_classes(Index count) {
  auto head = std::make_shared<models::Classes>();
  for (Index i = 0; i < count; ++i) head->labels.push_back(std::to_string(i));
  return head;
}

// Six ids, with the two special ones.
inline datasets::Vocabulary four_words() {
  return datasets::Vocabulary::build(std::vector<std::string>{"a b c d"});
}

}  // namespace heed::testing
