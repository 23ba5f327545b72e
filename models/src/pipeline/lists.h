// Small algorithms on lists.
#pragma once

#include <heed/core/dtype.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace heed::models {

inline std::vector<Index> first_positions(Index count) {
  std::vector<Index> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// What `change`, a function or a member, gives for each of `items`.
template <class Items, class Change>
auto mapped(const Items& items, const Change& change) {
  std::vector<std::decay_t<std::invoke_result_t<Change, decltype(*items.begin())>>> all;
  all.reserve(items.size());
  for (const auto& item : items) all.push_back(std::invoke(change, item));
  return all;
}

// Levenshtein's, keeping one row of the table.
template <class Parts>
Index edit_distance(const Parts& from, const Parts& to) {
  std::vector<Index> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const auto& part : from) {
    Index diagonal = row[0]++;
    for (std::size_t j = 0; j < to.size(); ++j) {
      const Index replaced = diagonal + (part == to[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, diagonal + 1, row[j] + 1});
    }
  }
  return row.back();
}

}  // namespace heed::models
