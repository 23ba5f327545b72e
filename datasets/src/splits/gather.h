#pragma once

#include <heed/core/dtype.h>

#include <span>
#include <vector>

namespace heed::datasets::detail {

// The items at `rows`. A column that is not in use stays empty.
template <class Item>
std::vector<Item> gathered(const std::vector<Item>& column, std::span<const Index> rows) {
  std::vector<Item> items;
  if (column.empty()) return items;
  items.reserve(rows.size());
  for (const Index row : rows) items.push_back(column[row]);
  return items;
}

}  // namespace heed::datasets::detail
