// Ops from a decoder's queries to a memory. Query i reads sequence `sources[i]`, so rows that
// finish or fork copy none of the memory.
//
//     const Sequences weights = softmax(dot_scores(queries, memory, sources));
//     const Tensor contexts = weighted_sum(memory, weights, sources);
#pragma once

#include <heed/core/sequences.h>

#include <vector>

namespace heed {

/// query . key, for queries [rows, width] and keys [tokens, width]: one sequence [keys, 1] for each
/// query.
Sequences dot_scores(const Tensor& queries, const Sequences& keys,
                     const std::vector<Index>& sources);

/// As `dot_scores`, but v . tanh(query + key), for v [1, width].
Sequences additive_scores(const Tensor& queries, const Sequences& keys,
                          const std::vector<Index>& sources, const Tensor& v);

/// [rows, width], for weights that are laid out as those scores are.
Tensor weighted_sum(const Sequences& values, const Sequences& weights,
                    const std::vector<Index>& sources);

}  // namespace heed
