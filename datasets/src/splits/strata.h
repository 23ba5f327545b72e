// How many rows each class gives to a sample or a held-out split.
#pragma once

#include <heed/datasets/pair_dataset.h>

namespace heed::datasets::detail {

// For each example, its class: the rarest of several, or one past the last for none. For a
// value, its quantile bin.
std::vector<Index> strata_of(const TextDataset& data);

// The rows of each stratum, in rising order.
std::vector<std::vector<Index>> rows_by_stratum(const std::vector<Index>& strata);
std::vector<Index> stratum_sizes(const std::vector<Index>& strata);

// These add up to `count`. No stratum is left out if that is enough for one of each.
std::vector<Index> sample_quotas(const std::vector<Index>& sizes, Index count);

// Each stratum keeps a row. With `from_each` it also gives one, if the fraction is large enough.
std::vector<Index> held_out_quotas(const std::vector<Index>& sizes, double fraction,
                                   bool from_each);
// The same, unless the strata are too many for one row of each. Then shares are rounded up or down
// at random, or only the largest strata, which are the easiest, would ever be tested.
std::vector<Index> unbiased_quotas(const std::vector<Index>& sizes, double fraction, bool from_each,
                                   std::uint64_t seed);

}  // namespace heed::datasets::detail
