// What fused attention and its composed twin share.
#pragma once

#include <heed/autograd/attention.h>

#include "core/kernels/layers/attention.h"

namespace heed::detail {

// Who sees whom in one call. It holds no tensor that has a gradient, so a tape may keep it.
struct AttentionPlan {
  // Checks the options against the queries [tokens, width] and the widths of keys and values.
  AttentionPlan(const Sequences& queries, std::vector<Index> lengths_of_keys, Index key_width,
                Index value_width, const AttentionOptions& options);

  Index batch() const { return std::ssize(key_lengths); }
  Index queries_in(Index sequence) const { return query_rows[sequence + 1] - query_rows[sequence]; }
  kernels::KeyRange visible(Index sequence, Index query) const {
    return reach.visible(query, queries_in(sequence), key_lengths[sequence]);
  }
  Generator random_for(Index sequence, Index head) const {
    return random.fork(sequence).fork(head);
  }
  // A mask or bias as [batch or 1, heads or 1, queries or 1, keys or 1], once it is checked to fit.
  Tensor with_score_axes(const char* role, const Tensor& x) const;

  Index heads, kv_heads;
  Index output_width = 0;
  Shape scores;  // [batch, heads, the most queries, the most keys]
  double scale = 1, dropout;
  kernels::Reach reach;
  Tensor mask;  // Shaped like `scores`, or undefined.
  AttentionWeights weights;
  std::vector<Index> key_lengths, weight_lengths;
  std::vector<Index> query_rows, key_rows{0}, weight_rows{0};  // The first row of each sequence.
  Generator random{0};
};

// What attention is differentiable in. The last two may be undefined.
struct AttentionOperands {
  Tensor queries, keys, values;
  Tensor bias;         // See `with_score_axes`.
  Tensor by_distance;  // See `bias_by_distance`.
};

// ALiBi and the relative bias together, from plain ops: [heads, keys + queries], in which column
// `keys + d` is for the distance d. Undefined if there is neither.
Tensor bias_by_distance(const AttentionOptions& options, Index queries, Index keys, DType dtype);

// The outputs and the weights, from plain ops, and with the fused op's dropout mask.
std::vector<Tensor> composed_attention(const AttentionPlan& plan, const AttentionOperands& x);

}  // namespace heed::detail
