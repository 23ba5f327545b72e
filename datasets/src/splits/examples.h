// All that the splitter knows of a kind of data. A new kind adds its overloads here.
#pragma once

#include <fmt/format.h>

#include <tuple>

#include "datasets/src/splits/fingerprints.h"
#include "datasets/src/splits/strata.h"

namespace heed::datasets::detail {

// The lists that have an item for each row, or are empty.
inline auto columns_of(const TextDataset&) {
  using Data = TextDataset;
  return std::tuple(&Data::texts, &Data::labels, &Data::label_sets, &Data::values);
}

inline auto columns_of(const PairDataset&) {
  using Data = PairDataset;
  return std::tuple(&Data::sources, &Data::targets, &Data::recordings, &Data::alternatives);
}

inline TextDataset without_rows(const TextDataset& data) { return {.classes = data.classes}; }
inline PairDataset without_rows(const PairDataset&) { return {}; }

inline Inputs inputs_of(const TextDataset& data) { return {data.texts}; }

inline Inputs inputs_of(const PairDataset& data) {
  validate(data);
  return {data.sources, data.recordings};
}

// Pairs have no classes.
inline std::vector<Index> strata_of(const PairDataset& data) {
  validate(data);
  return std::vector<Index>(data.size());
}

// Of the input and its answer.
inline std::uint64_t row_hash(const TextDataset& data, Index row) {
  std::uint64_t hash = hash_of(data.texts[row]);
  for (const Index label : data.labels_of(row)) hash = hash_of(data.classes[label], hash);
  return data.has_values() ? hash_of(fmt::format("{}", data.values[row]), hash) : hash;
}

inline std::uint64_t row_hash(const PairDataset& data, Index row) {
  return hash_of(data.targets[row], hash_of(data.sources[row]));
}

}  // namespace heed::datasets::detail
