// Release 1.0's choice of rows, by a shuffle of their positions. Its checkpoints resume only with
// the rows that they began with, so none of this may change. Each result marks the chosen rows.
#pragma once

#include <heed/datasets/pair_dataset.h>

namespace heed::datasets::detail {

std::vector<bool> sample_by_position(const std::vector<Index>& strata, Index count,
                                     std::uint64_t seed);
std::vector<bool> held_out_by_position(const TextDataset& data, double fraction,
                                       std::uint64_t seed);
std::vector<bool> held_out_by_position(const PairDataset& data, double fraction,
                                       std::uint64_t seed);

}  // namespace heed::datasets::detail
