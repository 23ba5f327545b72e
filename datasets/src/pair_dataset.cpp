#include <heed/datasets/pair_dataset.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "datasets/src/prepared_splits.h"

namespace heed::datasets {
namespace {

// Moves the marked pairs out of `from`. Both sides keep their order.
PairDataset take_pairs(PairDataset& from, const std::vector<bool>& is_taken) {
  PairDataset taken, left;
  const auto divide = [&](auto list) {
    for (std::size_t pair = 0; pair < (from.*list).size(); ++pair) {
      ((is_taken[pair] ? taken : left).*list).push_back(std::move((from.*list)[pair]));
    }
  };
  divide(&PairDataset::sources);
  divide(&PairDataset::targets);
  divide(&PairDataset::recordings);
  divide(&PairDataset::alternatives);
  from = std::move(left);
  return taken;
}

}  // namespace

void validate(const PairDataset& data) {
  const auto check = [&](std::size_t count, std::string_view what) {
    if (count == data.sources.size()) return;
    throw Error("PairDataset: {} sources but {} {}", data.sources.size(), count, what);
  };
  check(data.targets.size(), "targets");
  if (data.is_speech()) check(data.recordings.size(), "recordings");
  if (!data.alternatives.empty()) check(data.alternatives.size(), "lists of alternatives");
}

PairDataset sample(PairDataset data, Index count, std::uint64_t seed) {
  validate(data);
  if (count < 0) throw Error("sample: count must be 0 or more, not {}", count);
  if (count >= data.size()) return data;

  std::vector<Index> order(data.size());
  std::iota(order.begin(), order.end(), 0);
  Generator(seed).fork("sample").shuffle(order);
  std::vector<bool> is_taken(data.size());
  for (Index i = 0; i < count; ++i) is_taken[order[i]] = true;
  return take_pairs(data, is_taken);
}

PairDataset hold_out(PairDataset& from, double fraction, std::uint64_t seed) {
  validate(from);
  if (!(fraction > 0 && fraction < 1)) {
    throw Error("hold_out: fraction must be above 0 and below 1, not {}", fraction);
  }

  std::vector<std::vector<Index>> groups;  // The pairs of each source.
  std::unordered_map<std::string_view, Index> group_of;
  for (Index pair = 0; pair < from.size(); ++pair) {
    const auto [entry, is_new] = group_of.try_emplace(from.sources[pair], std::ssize(groups));
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(pair);
  }
  Generator(seed).fork("hold_out").shuffle(groups);

  // A group is passed over if it would overshoot by more than the whole share. One always stays.
  const Index count = std::max<Index>(1, std::llround(fraction * static_cast<double>(from.size())));
  std::vector<bool> is_taken(from.size());
  Index taken = 0;
  const auto take = [&](const std::vector<Index>& group) {
    for (const Index pair : group) is_taken[pair] = true;
    taken += std::ssize(group);
  };
  for (const std::vector<Index>& group : groups) {
    const Index after = taken + std::ssize(group);
    if (taken < count && after <= 2 * count && after < from.size()) take(group);
  }
  if (taken == 0 && groups.size() > 1) {
    take(*std::min_element(groups.begin(), groups.end(),
                           [](const auto& a, const auto& b) { return a.size() < b.size(); }));
  }
  return take_pairs(from, is_taken);
}

PairSplits prepare_splits(PairSplits data, const SplitOptions& options) {
  return detail::prepared_splits(std::move(data), options);
}

}  // namespace heed::datasets
