// Ops within each sequence of a batch: enough to write an attention of one's own.
//
//     const Sequences weights = softmax(matmul(tanh(project(states)), query));
//     const Tensor summary = weighted_sum(states, weights);
//
// A sequence of length 0 reduces to zeros.
#pragma once

#include <heed/autograd/reductions.h>
#include <heed/core/sequences.h>

namespace heed {

/// Over time, as are `mean`, `max`, `first` and `last`: [tokens, ...] gives [batch, ...].
Tensor sum(const Sequences& x);
Tensor mean(const Sequences& x);
Tensor max(const Sequences& x);
Tensor first(const Sequences& x);
Tensor last(const Sequences& x);

/// `sum(values * weights)` in one pass, for values [tokens, width] and weights [tokens] or
/// [tokens, 1].
Tensor weighted_sum(const Sequences& values, const Sequences& weights);

/// Over time, separately for each feature.
Sequences softmax(const Sequences& x);
Sequences log_softmax(const Sequences& x);

/// Within each token, along an axis of `values()` other than the first: for a tagger's classes, -1.
Sequences softmax(const Sequences& x, Axis axis);
Sequences log_softmax(const Sequences& x, Axis axis);
Sequences argmax(const Sequences& x, Axis axis, const ReduceOptions& options = {});

/// Repeats row i of `rows` [batch, ...] at every token of sequence i of `like`.
Sequences broadcast(const Tensor& rows, const Sequences& like);

/// Joins each token's features. `axis` is an axis of `values()` other than the first.
Sequences cat(const std::vector<Sequences>& parts, Axis axis = -1);

/// A batch from one tensor [length, ...] for each sequence.
Sequences pack(const std::vector<Tensor>& sequences);

/// A batch of copies of the sequences at `positions`.
Sequences index_select(const Sequences& x, const std::vector<Index>& positions);
/// Each sequence backwards.
Sequences flip(const Sequences& x);

}  // namespace heed
