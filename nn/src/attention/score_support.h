// What the scores and the attention over them share.
#pragma once

#include <heed/core/creation.h>
#include <heed/nn/scores.h>

#include <numeric>

namespace heed::nn {

// The sources of rows that have a sequence each.
inline std::vector<Index> each_its_own(const Sequences& x) {
  std::vector<Index> sources(x.size());
  std::iota(sources.begin(), sources.end(), 0);
  return sources;
}

// The length of each row's sequence of the memory.
inline std::vector<Index> lengths_read(const Sequences& memory, const std::vector<Index>& sources) {
  std::vector<Index> lengths;
  for (const Index source : sources) {
    if (source < 0 || source >= memory.size())
      throw Error("attention: sequence {} is outside a batch of {}", source, memory.size());
    lengths.push_back(memory.lengths()[source]);
  }
  return lengths;
}

// `weights`, or at the first step zeros in their place.
inline Sequences or_zeros(const Sequences& weights, const Sequences& keys,
                          const std::vector<Index>& sources) {
  if (weights.defined()) return weights;
  const std::vector<Index> lengths = lengths_read(keys, sources);
  return {zeros({std::reduce(lengths.begin(), lengths.end()), 1}, keys.values().dtype()), lengths};
}

inline std::unique_ptr<Score> made(const char* layer, const ScoreMaker& maker, const Scope& scope,
                                   Index query_width, Index memory_width) {
  std::unique_ptr<Score> score = maker ? maker(scope, query_width, memory_width) : nullptr;
  if (!score) throw Error("{}: there is no score", layer);
  return score;
}

}  // namespace heed::nn
