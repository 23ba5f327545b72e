#pragma once

#include <heed/core/dtype.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace heed::models {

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
