#pragma once

#include <heed/core/dtype.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace heed::datasets::detail {

// Union-find, in which the root is a set's lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(Index size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Index root(Index member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  // That of each member.
  std::vector<Index> roots() {
    std::vector<Index> all(parents_.size());
    for (Index member = 0; member < std::ssize(all); ++member) all[member] = root(member);
    return all;
  }

  void join(Index a, Index b) {
    const Index first = root(a), second = root(b);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace heed::datasets::detail
