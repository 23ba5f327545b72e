// Pairs that share a text, such as a query with its passages, stay on one side of a split.
#include <unordered_map>

#include "datasets/src/splits/disjoint_sets.h"
#include "datasets/src/splits/fingerprints.h"
#include "datasets/src/splits/strata.h"

namespace heed::datasets::detail {
namespace {

// A cluster of over this many pairs, and over a twentieth of all, would not fit into a tenth.
constexpr Index small_pair_cluster = 5;
constexpr Index least_pair_clusters = 20;

}  // namespace

std::vector<Index> shared_text_clusters(const std::vector<Signature>& pairs) {
  const Index count = std::ssize(pairs);
  const Index largest = std::max(small_pair_cluster, count / least_pair_clusters);
  std::vector<Index> clusters(count), open(count);
  std::iota(open.begin(), open.end(), 0);
  // What is too large is divided: by the first texts alone, and then by the second texts alone.
  for (const std::vector<int>& sides : {std::vector{0, 1}, {0}, {1}}) {
    DisjointSets sets(count);
    std::unordered_map<Fingerprint, Index> first_with;
    for (const Index pair : open) {
      for (const int side : sides)
        sets.join(pair, first_with.try_emplace(pairs[pair].texts[side], pair).first->second);
    }
    const std::vector<Index> roots = sets.roots(), sizes = stratum_sizes(roots);
    for (const Index pair : open) clusters[pair] = roots[pair];
    std::erase_if(open, [&](Index pair) { return sizes[roots[pair]] <= largest; });
  }
  for (const Index pair : open) clusters[pair] = pair;
  return clusters;
}

}  // namespace heed::datasets::detail
