#include "datasets/src/splits/split_by_position.h"

#include <heed/core/random.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "datasets/src/splits/strata.h"

namespace heed::datasets::detail {
namespace {

std::vector<bool> first_of_shuffled(const std::vector<Index>& strata,
                                    const std::vector<Index>& quotas, Generator random) {
  std::vector<std::vector<Index>> rows = rows_by_stratum(strata);
  std::vector<bool> taken(strata.size());
  for (std::size_t stratum = 0; stratum < rows.size(); ++stratum) {
    random.shuffle(rows[stratum]);
    for (Index i = 0; i < quotas[stratum]; ++i) taken[rows[stratum][i]] = true;
  }
  return taken;
}

}  // namespace

std::vector<bool> sample_by_position(const std::vector<Index>& strata, Index count,
                                     std::uint64_t seed) {
  return first_of_shuffled(strata, sample_quotas(stratum_sizes(strata), count),
                           Generator(seed).fork("sample"));
}

std::vector<bool> held_out_by_position(const TextDataset& data, double fraction,
                                       std::uint64_t seed) {
  const std::vector<Index> strata = strata_of(data);
  return first_of_shuffled(strata, held_out_quotas(stratum_sizes(strata), fraction, true),
                           Generator(seed).fork("hold_out"));
}

std::vector<bool> held_out_by_position(const PairDataset& data, double fraction,
                                       std::uint64_t seed) {
  validate(data);
  std::vector<std::vector<Index>> groups;  // The pairs of each source.
  std::unordered_map<std::string_view, Index> group_of;
  for (Index pair = 0; pair < data.size(); ++pair) {
    const auto [entry, is_new] = group_of.try_emplace(data.sources[pair], std::ssize(groups));
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(pair);
  }
  Generator(seed).fork("hold_out").shuffle(groups);

  // A group is passed over if it would overshoot by more than the whole share. One always stays.
  const Index count = std::max<Index>(1, std::llround(fraction * static_cast<double>(data.size())));
  std::vector<bool> is_taken(data.size());
  Index taken = 0;
  const auto take = [&](const std::vector<Index>& group) {
    for (const Index pair : group) is_taken[pair] = true;
    taken += std::ssize(group);
  };
  for (const std::vector<Index>& group : groups) {
    const Index after = taken + std::ssize(group);
    if (taken < count && after <= 2 * count && after < data.size()) take(group);
  }
  if (taken == 0 && groups.size() > 1) {
    take(std::ranges::min(groups, {}, std::ranges::size));
  }
  return is_taken;
}

}  // namespace heed::datasets::detail
