// Scaled dot-product attention for one head of one sequence, on the calling thread. It takes a few
// queries at a time, so it never holds more than a block of the weights.
#pragma once

#include <heed/core/random.h>

#include <algorithm>
#include <limits>

#include "core/kernels/prefetcher.h"
#include "core/kernels/vector_math.h"

namespace heed::kernels {

struct KeyRange {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

// How far a query sees from its own position. The last query stands at the last key.
struct Reach {
  static constexpr Index unlimited = std::numeric_limits<Index>::max() / 4;
  Index back = unlimited;
  Index ahead = unlimited;

  KeyRange visible(Index query, Index queries, Index keys) const {
    const Index position = query + keys - queries;
    return {std::clamp<Index>(position - back, 0, keys),
            std::clamp<Index>(position + ahead + 1, 0, keys)};
  }
};

// Rows are contiguous, here and below.
template <class T>
struct AttentionHead {
  Matrix<const T> queries, keys, values;
  Reach reach;
  T scale;
  double dropout;
  Generator random;
  // The rest may be absent. These two are [queries, keys], with any strides.
  Matrix<const bool> mask;
  Matrix<const T> bias;
  const T* by_distance;  // A bias, indexed by the key's position less the query's.
  Prefetcher* upcoming = nullptr;
};

// Dropout on a query's `count` visible weights, with the same mask on every call.
template <class T>
void drop_weights(T* weights, Index count, double rate, const Generator& head_random, Index query) {
  drop_at_random(weights, weights, count, rate, head_random.fork(query).bits());
}

// The weights or their gradient. Each is one column, and may be absent.
template <class T>
struct HeadWeights {
  Matrix<T> all;       // Each query's visible keys in turn.
  Matrix<T> received;  // For each key, the mean over queries.
};

// Sets `outputs`, and adds to `weights`.
template <class T>
void attend(const AttentionHead<T>& head, Matrix<T> outputs, const HeadWeights<T>& weights);

template <class T>
struct HeadGradients {
  Matrix<T> queries, keys, values;
  Matrix<T> bias;  // These two may be absent.
  T* by_distance;
};

// Sets the first three `gradients`, and adds to the biases'. It computes the weights again, which
// is faster than reading them back.
template <class T>
void attend_backward(const AttentionHead<T>& head, Matrix<const T> d_outputs,
                     const HeadWeights<const T>& d_weights, const HeadGradients<T>& gradients);

}  // namespace heed::kernels
