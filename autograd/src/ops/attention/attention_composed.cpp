// Attention from plain ops, a sequence at a time. It forms each matrix of scores.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <cmath>

#include "autograd/src/ops/attention/attention_plan.h"

namespace heed::detail {
namespace {

// One sequence's part [heads, queries, keys] of a tensor that broadcasts to the scores.
Tensor corner_of_scores(const AttentionPlan& plan, Index i, const Tensor& x) {
  const Tensor own = select(x, 0, x.size(0) == 1 ? 0 : i);
  return slice(slice(own, 1, 0, plan.queries_in(i)), 2, 0, plan.key_lengths[i]);
}

Tensor attention_dropout_factors(const AttentionPlan& plan, Index i, const Shape& shape) {
  std::vector<double> factors(shape.numel(), 1);
  for (Index row = 0; row < plan.heads * shape[1]; ++row) {
    const Index head = row / shape[1], query = row % shape[1];
    const kernels::KeyRange seen = plan.visible(i, query);
    double* const first = factors.data() + row * shape[2] + seen.begin;
    kernels::drop_weights(first, seen.size(), plan.dropout, plan.random_for(i, head), query);
  }
  return tensor(factors, shape);
}

// What the caller asked for of one sequence's weights [heads, queries, keys], as [rows, heads].
Tensor returned_attention_weights(const AttentionPlan& plan, Index i, const Tensor& weights) {
  const Index queries = weights.size(1), keys = weights.size(2);
  if (plan.weights == AttentionWeights::received)
    return transpose(sum(weights, 1)) / std::max<Index>(1, queries);
  std::vector<Index> places;
  for (Index query = 0; query < queries; ++query) {
    const kernels::KeyRange seen = plan.visible(i, query);
    for (Index key = seen.begin; key < seen.end; ++key) places.push_back(query * keys + key);
  }
  return index_select(transpose(reshape(weights, {plan.heads, queries * keys})), 0, tensor(places));
}

}  // namespace

std::vector<Tensor> composed_attention(const AttentionPlan& plan, const AttentionOperands& x) {
  const DType dtype = x.queries.dtype();
  std::vector<Tensor> outputs{zeros({0, plan.output_width}, dtype)};
  std::vector<Tensor> returned{zeros({0, plan.heads}, dtype)};
  for (Index i = 0; i < plan.batch(); ++i) {
    const Index queries = plan.queries_in(i), keys = plan.key_lengths[i];
    // [query heads, length, width], from a matrix whose columns are `heads` heads.
    const auto by_head = [&](const Tensor& all, const std::vector<Index>& rows, Index heads) {
      const Index length = rows[i + 1] - rows[i], width = all.size(1) / heads;
      const Tensor own = reshape(slice(all, 0, rows[i], rows[i + 1]), {length, heads, 1, width});
      const Tensor repeated = expand(own, {length, heads, plan.heads / heads, width});
      return transpose(reshape(repeated, {length, plan.heads, width}), 0, 1);
    };
    const Tensor distance =
        heed::arange(keys) - unsqueeze(heed::arange(queries) + (keys - queries), 1);
    Tensor scores = matmul(by_head(x.queries, plan.query_rows, plan.heads) * plan.scale,
                           transpose(by_head(x.keys, plan.key_rows, plan.kv_heads)));
    if (x.by_distance.defined()) {
      const Tensor columns = reshape(distance + plan.scores[3], {queries * keys});
      scores = scores + reshape(index_select(x.by_distance, 1, columns), scores.shape());
    }
    if (x.bias.defined()) scores = scores + corner_of_scores(plan, i, x.bias);

    Tensor seen = logical_and(distance >= -plan.reach.back, distance <= plan.reach.ahead);
    if (plan.mask.defined()) seen = logical_and(seen, corner_of_scores(plan, i, plan.mask));
    seen = logical_and(seen, ne(scores, -INFINITY));
    const Tensor sees_nothing = eq(sum(seen, -1, {.keepdim = true}), 0);
    scores = masked_fill(where(seen, scores, -INFINITY), sees_nothing, 0);
    Tensor weights = where(seen, softmax(scores, -1), 0);

    if (plan.weights != AttentionWeights::none)
      returned.push_back(returned_attention_weights(plan, i, weights));
    if (plan.dropout > 0)
      weights = weights * cast(attention_dropout_factors(plan, i, weights.shape()), dtype);
    const Tensor mixed = matmul(weights, by_head(x.values, plan.key_rows, plan.kv_heads));
    outputs.push_back(reshape(transpose(mixed, 0, 1), {queries, plan.output_width}));
  }
  return {cat(outputs), plan.weights == AttentionWeights::none ? Tensor() : cat(returned)};
}

}  // namespace heed::detail
