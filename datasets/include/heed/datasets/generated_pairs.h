// Pairs that need no download.
#pragma once

#include <heed/datasets/pair_dataset.h>

namespace heed::datasets {

/// Dates in many formats, each with its ISO form. `count` are for training, and a tenth as many
/// for each other split. No day is in two splits.
PairSplits generate_dates(Index count, std::uint64_t seed = 0);

/// Short tunes of noisy tones, each with its notes' names. The splits' sizes are as for dates.
PairSplits generate_tones(Index count, std::uint64_t seed = 0);

}  // namespace heed::datasets
