#pragma once

#include <heed/core/random.h>

#include "models/src/text/linear/problem.h"

namespace heed::models::sparse {

// Stratified folds in [0, count). A text whose words all occur in a longer one shares its fold, or
// copies and fragments would reward memorising. A class's only text gets the fold `count`, as
// holding it out measures nothing.
std::vector<int> assign_folds(const TokenSource& tokens_of, const Targets& targets, int count,
                              Generator random);

}  // namespace heed::models::sparse
