// Tagged sentences that need no files, for demos and tests.
#pragma once

#include <heed/datasets/tagged_dataset.h>

namespace heed::datasets {

/// `count` sentences for training, and a fifth as many for the test, with IOB2 tags for PER, ORG,
/// LOC and DATE. Most names are invented, so only their context and spelling tell what they are.
TaggedSplits generate_entities(Index count, std::uint64_t seed = 0);

}  // namespace heed::datasets
