#include "datasets/src/splits/strata.h"

#include <heed/core/random.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

namespace heed::datasets::detail {
namespace {

constexpr Index classes_always_held_out = 10;

Index filled_strata(const std::vector<Index>& sizes) {
  return std::ssize(sizes) - std::ranges::count(sizes, 0);
}

// Each stratum gives `least` if it can, and keeps `kept`. The rest of `count` goes row by row to
// the stratum that is furthest below its share.
std::vector<Index> proportional_quotas(const std::vector<Index>& sizes, Index count, Index least,
                                       Index kept) {
  const Index total = std::reduce(sizes.begin(), sizes.end());
  std::vector<Index> quotas(sizes.size());
  std::priority_queue<std::pair<Index, Index>> by_shortfall;
  const auto enqueue = [&](Index stratum) {
    if (quotas[stratum] >= sizes[stratum] - kept) return;
    // The share less the quota, times `total` to keep it whole.
    by_shortfall.emplace(sizes[stratum] * count - quotas[stratum] * total, stratum);
  };
  Index assigned = 0;
  for (Index stratum = 0; stratum < std::ssize(sizes); ++stratum) {
    assigned += quotas[stratum] = std::clamp<Index>(sizes[stratum] - kept, 0, least);
    enqueue(stratum);
  }
  for (; assigned < count && !by_shortfall.empty(); ++assigned) {
    const Index neediest = by_shortfall.top().second;
    by_shortfall.pop();
    ++quotas[neediest];
    enqueue(neediest);
  }
  return quotas;
}

// Equal values share a bin. The bins are large enough that a tenth of each is a few rows.
std::vector<Index> quantile_bins(const std::vector<double>& values) {
  constexpr Index most_bins = 10, rows_per_bin = 30;
  std::vector<double> rising = values;
  std::sort(rising.begin(), rising.end());
  const Index count = std::clamp<Index>(std::ssize(values) / rows_per_bin, 1, most_bins);
  std::vector<Index> bins(values.size());
  std::ranges::transform(values, bins.begin(), [&](double value) {
    return (std::ranges::lower_bound(rising, value) - rising.begin()) * count / std::ssize(values);
  });
  return bins;
}

}  // namespace

std::vector<Index> strata_of(const TextDataset& data) {
  const std::vector<Index> counts = class_counts(data);  // Also validates.
  if (data.has_values()) return quantile_bins(data.values);
  std::vector<Index> strata(data.size());
  for (Index example = 0; example < data.size(); ++example) {
    const std::span<const Index> labels = data.labels_of(example);
    const auto rarest = std::ranges::min_element(labels, {}, [&](Index i) { return counts[i]; });
    strata[example] = labels.empty() ? std::ssize(counts) : *rarest;
  }
  return strata;
}

std::vector<Index> stratum_sizes(const std::vector<Index>& strata) {
  std::vector<Index> sizes(strata.empty() ? 0 : std::ranges::max(strata) + 1);
  for (const Index stratum : strata) ++sizes[stratum];
  return sizes;
}

std::vector<std::vector<Index>> rows_by_stratum(const std::vector<Index>& strata) {
  std::vector<std::vector<Index>> rows(stratum_sizes(strata).size());
  for (Index row = 0; row < std::ssize(strata); ++row) rows[strata[row]].push_back(row);
  return rows;
}

std::vector<Index> sample_quotas(const std::vector<Index>& sizes, Index count) {
  return proportional_quotas(sizes, count, count >= filled_strata(sizes) ? 1 : 0, 0);
}

std::vector<Index> held_out_quotas(const std::vector<Index>& sizes, double fraction,
                                   bool from_each) {
  const Index count =
      std::llround(fraction * static_cast<double>(std::reduce(sizes.begin(), sizes.end())));
  // One from each of many small classes would be far more than the fraction.
  const bool is_enough = filled_strata(sizes) <= std::max(count, classes_always_held_out);
  return proportional_quotas(sizes, count, from_each && is_enough ? 1 : 0, 1);
}

// Systematic sampling, from the rows of the strata that can spare one.
std::vector<Index> unbiased_quotas(const std::vector<Index>& sizes, double fraction, bool from_each,
                                   std::uint64_t seed) {
  std::vector<Index> quotas = held_out_quotas(sizes, fraction, from_each);
  const Index count = std::reduce(quotas.begin(), quotas.end());
  Index rows = 0;
  for (const Index size : sizes) rows += size > 1 ? size : 0;
  // Up to a half, no share is rounded up to a whole stratum.
  if (filled_strata(sizes) <= std::max(count, classes_always_held_out) || count == 0 ||
      2 * count > rows)
    return quotas;
  Index owed = Generator(seed).fork("quotas").fork(static_cast<std::uint64_t>(rows)).below(rows);
  for (std::size_t stratum = 0; stratum < sizes.size(); ++stratum) {
    if (sizes[stratum] > 1) owed += sizes[stratum] * count;
    quotas[stratum] = owed / rows;
    owed %= rows;
  }
  return quotas;
}

}  // namespace heed::datasets::detail
