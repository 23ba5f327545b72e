#include "core/kernels/layers/attention.h"

#include "core/kernels/gemm/gemm.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/parallel.h"
#include "core/kernels/softmax.h"
#include "core/kernels/vector_math.h"

namespace heed::kernels {
namespace {

// Two blocks of this many rows, by a thousand keys, stay in the L2 cache.
constexpr Index queries_per_block = 48;

template <class T>
void multiply(const AttentionHead<T>& head, Matrix<T> c, std::type_identity_t<Matrix<const T>> a,
              Panels<T> b, bool adds = false) {
  multiply_panels<T>({c, a, a.row_stride * tile_rows, b, adds ? c : Matrix<T>{}, head.upcoming});
}

// The rows of queries that see no key, which come first.
template <class T>
void clear_blind_rows(const AttentionHead<T>& head, Matrix<T> x) {
  for (Index i = 0; i < x.rows && head.reach.visible(i, x.rows, head.keys.rows).size() <= 0; ++i)
    std::fill_n(x.row(i), x.columns, 0);
}

// An odd number of cache lines a row keeps the rows out of each other's cache sets.
Index spread_stride(Index keys) { return round_up(keys, softmax_row_unit) | softmax_row_unit; }

// The gradient of the keys or values, summed as [width, keys]. That way a block of scores is the
// right operand as it lies, and a narrow head still fills the kernel's tiles. A few queries of a
// wide head do not repay the transposition, and add to the result itself, to the same bits.
template <class T>
class KeyGradient {
 public:
  KeyGradient(Matrix<T> result, Index queries) : result_(result), sums_(result) {
    if (const Index stride = spread_stride(result.rows); queries > 8 || result.columns < 32) {
      buffer_ = Scratch<T>(result.columns * stride);
      sums_ = {buffer_.data(), result.columns, result.rows, stride};
    }
    for (Index i = 0; i < sums_.rows; ++i) std::fill_n(sums_.row(i), sums_.columns, 0);
  }

  // scores^T by_query
  void add(const AttentionHead<T>& head, KeyRange keys, Matrix<const T> scores,
           Matrix<const T> by_query) const {
    if (sums_.data == result_.data) {
      return multiply(head, result_.row_range(keys.begin, keys.size()), scores.transposed(),
                      Packed<T>(by_query).panels(), true);
    }
    multiply(head, sums_.column_range(keys.begin, keys.size()), by_query.transposed(),
             unpacked(scores), true);
  }

  void finish() const {
    if (sums_.data == result_.data) return;
    if (std::min(sums_.rows, sums_.columns) >= 16)
      return copy_transposed(result_, sums_.data, sums_.row_stride);
    for (Index i = 0; i < result_.rows; ++i) {
      for (Index j = 0; j < result_.columns; ++j) result_(i, j) = sums_(j, i);
    }
  }

 private:
  Matrix<T> result_, sums_;
  Scratch<T> buffer_;
};

// Some consecutive queries, against every key that one of them sees.
struct QueryBlock {
  Index first, count;
  KeyRange keys;
};

// Calls visit_span(keys, blocks) for each run of blocks that start at the same key. Without a
// window that is all of them, so the keys are packed once.
template <class T, class Span>
void for_each_span(const AttentionHead<T>& head, const Span& visit_span) {
  const Index queries = head.queries.rows, keys = head.keys.rows;
  std::vector<QueryBlock> blocks;
  for (Index first = 0; first < queries; first += queries_per_block) {
    const Index count = std::min(queries_per_block, queries - first);
    const KeyRange seen{head.reach.visible(first, queries, keys).begin,
                        head.reach.visible(first + count - 1, queries, keys).end};
    if (seen.size() <= 0) continue;
    if (!blocks.empty() && blocks.back().keys.begin != seen.begin) {
      visit_span(blocks.back().keys, blocks);
      blocks.clear();
    }
    blocks.push_back({first, count, seen});
  }
  if (!blocks.empty()) visit_span(blocks.back().keys, blocks);
}

// The first visible key's position less the query's.
template <class T>
Index first_distance(const AttentionHead<T>& head, Index query, KeyRange seen) {
  return seen.begin - (query + head.keys.rows - head.queries.rows);
}

// Applies the biases and the mask to one query's scores, which start at its first visible key.
// The softmax will multiply by the scale, so the biases are divided by it.
template <class T>
void bias_and_mask(const AttentionHead<T>& head, Index query, T* scores) {
  const KeyRange seen = head.reach.visible(query, head.queries.rows, head.keys.rows);
  const T factor = 1 / head.scale;
  if (head.by_distance != nullptr)
    add_scaled(scores, head.by_distance + first_distance(head, query, seen), factor, seen.size());
  if (const Matrix<const T> bias = head.bias; bias.data != nullptr) {
    for (Index j = 0; j < seen.size(); ++j) scores[j] += factor * bias(query, seen.begin + j);
  }
  if (const Matrix<const bool> mask = head.mask; mask.data != nullptr) {
    for (Index j = 0; j < seen.size(); ++j)
      scores[j] = mask(query, seen.begin + j) ? scores[j] : -INFINITY;
  }
}

template <class T>
void bias_backward(const AttentionHead<T>& head, Index query, const T* d_scores,
                   const HeadGradients<T>& gradients) {
  const KeyRange seen = head.reach.visible(query, head.queries.rows, head.keys.rows);
  const T factor = 1 / head.scale;
  if (gradients.by_distance != nullptr) {
    add_scaled(gradients.by_distance + first_distance(head, query, seen), d_scores, factor,
               seen.size());
  }
  if (const Matrix<T> bias = gradients.bias; bias.data != nullptr) {
    for (Index j = 0; j < seen.size(); ++j) bias(query, seen.begin + j) += factor * d_scores[j];
  }
}

// One number for each query and key of a block, in rows that the softmax can take.
template <class T>
class ScoreBlock {
 public:
  explicit ScoreBlock(KeyRange widest)
      : stride_(spread_stride(widest.size())), buffer_(queries_per_block * stride_) {}

  // a b, with `fill` wherever a query does not see the key, and in the padding.
  Matrix<T> set(const AttentionHead<T>& head, const QueryBlock& block, Matrix<const T> a,
                const Packed<T>& b, T fill) const {
    const Matrix<T> c{buffer_.data(), block.count, block.keys.size(), stride_};
    multiply(head, c, a.row_range(block.first, block.count), b.panels());
    for (Index i = 0; i < block.count; ++i) {
      const KeyRange seen = columns_seen(head, block, i);
      std::fill(c.row(i), c.row(i) + seen.begin, fill);
      std::fill(c.row(i) + seen.end, c.row(i) + padded(block), fill);
    }
    return c;
  }

  Matrix<T> set_weights(const AttentionHead<T>& head, const QueryBlock& block,
                        const Packed<T>& keys_transposed) const {
    const Matrix<T> weights = set(head, block, head.queries, keys_transposed, -INFINITY);
    for (Index i = 0; i < block.count; ++i)
      bias_and_mask(head, block.first + i, weights.row(i) + columns_seen(head, block, i).begin);
    softmax_rows(weights.column_range(0, padded(block)), head.scale);
    return weights;
  }

  static Index padded(const QueryBlock& block) {
    return round_up(block.keys.size(), softmax_row_unit);
  }

  static KeyRange columns_seen(const AttentionHead<T>& head, const QueryBlock& block, Index row) {
    const KeyRange seen = head.reach.visible(block.first + row, head.queries.rows, head.keys.rows);
    return {seen.begin - block.keys.begin, seen.end - block.keys.begin};
  }

 private:
  Index stride_;
  Scratch<T> buffer_;
};

template <class T>
void drop_weights(const AttentionHead<T>& head, const QueryBlock& block, Matrix<T> weights) {
  if (head.dropout == 0) return;
  for (Index i = 0; i < block.count; ++i) {
    const KeyRange seen = ScoreBlock<T>::columns_seen(head, block, i);
    kernels::drop_weights(weights.row(i) + seen.begin, seen.size(), head.dropout, head.random,
                          block.first + i);
  }
}

// Calls visit(block's number, stored number, factor) for each stored weight that the block has a
// share in. `next` is the block's first row of `stored.all`, and moves past it.
template <class T, class Stored, class Visit>
void for_each_stored(const AttentionHead<T>& head, const QueryBlock& block, Matrix<T> numbers,
                     const HeadWeights<Stored>& stored, Index& next, const Visit& visit) {
  if (stored.all.data == nullptr && stored.received.data == nullptr) return;
  const T share = 1 / static_cast<T>(head.queries.rows);
  for (Index i = 0; i < block.count; ++i) {
    const KeyRange seen = ScoreBlock<T>::columns_seen(head, block, i);
    for (Index j = seen.begin; j < seen.end; ++j) {
      if (stored.all.data != nullptr) visit(numbers(i, j), stored.all(next++, 0), T{1});
      if (stored.received.data != nullptr)
        visit(numbers(i, j), stored.received(block.keys.begin + j, 0), share);
    }
  }
}

// A step of decoding: one query does not repay packing the keys and values.
template <class T>
void attend_alone(const AttentionHead<T>& head, T* output, const HeadWeights<T>& weights) {
  const QueryBlock block{0, 1, head.reach.visible(0, 1, head.keys.rows)};
  const Index count = block.keys.size(), padded = ScoreBlock<T>::padded(block);
  std::fill_n(output, head.values.columns, 0);
  if (count == 0) return;
  const Scratch<T> buffer(padded);
  const Matrix<T> p{buffer.data(), 1, count};
  dot_rows(p.data, head.keys.row_range(block.keys.begin, count), head.queries.data);
  std::fill(p.data + count, p.data + padded, -INFINITY);
  bias_and_mask(head, 0, p.data);
  softmax_rows(p.column_range(0, padded), head.scale);
  Index next_weight = 0;
  for_each_stored(head, block, p, weights, next_weight,
                  [](T weight, T& stored, T) { stored += weight; });
  drop_weights(head, block, p);
  add_weighted_rows(output, head.values.row_range(block.keys.begin, count), p.data);
}

}  // namespace

template <class T>
void attend(const AttentionHead<T>& head, Matrix<T> outputs, const HeadWeights<T>& weights) {
  if (head.queries.rows == 1) return attend_alone(head, outputs.data, weights);
  clear_blind_rows(head, outputs);
  Index next_weight = 0;
  for_each_span(head, [&](KeyRange span, const std::vector<QueryBlock>& blocks) {
    const Packed<T> keys_transposed(head.keys.row_range(span.begin, span.size()).transposed());
    const Packed<T> values(head.values.row_range(span.begin, span.size()));
    const ScoreBlock<T> scores(span);
    for (const QueryBlock& block : blocks) {
      const Matrix<T> p = scores.set_weights(head, block, keys_transposed);
      for_each_stored(head, block, p, weights, next_weight,
                      [](T weight, T& stored, T factor) { stored += factor * weight; });
      drop_weights(head, block, p);
      multiply(head, outputs.row_range(block.first, block.count), p, values.panels());
    }
  });
}

template <class T>
void attend_backward(const AttentionHead<T>& head, Matrix<const T> d_outputs,
                     const HeadWeights<const T>& d_weights, const HeadGradients<T>& gradients) {
  clear_blind_rows(head, gradients.queries);
  const KeyGradient<T> d_keys(gradients.keys, d_outputs.rows),
      d_values(gradients.values, d_outputs.rows);
  Index next_weight = 0;
  for_each_span(head, [&](KeyRange span, const std::vector<QueryBlock>& blocks) {
    const Packed<T> keys(head.keys.row_range(span.begin, span.size()));
    const Packed<T> keys_transposed(head.keys.row_range(span.begin, span.size()).transposed());
    const Packed<T> values_transposed(head.values.row_range(span.begin, span.size()).transposed());
    const ScoreBlock<T> scores(span), slopes(span);
    for (const QueryBlock& block : blocks) {
      const Matrix<T> p = scores.set_weights(head, block, keys_transposed);
      // The gradient of the weights, and then of the scores.
      const Matrix<T> d = slopes.set(head, block, d_outputs, values_transposed, 0);
      drop_weights(head, block, d);
      for_each_stored(head, block, d, d_weights, next_weight,
                      [](T& slope, T stored, T factor) { slope += factor * stored; });
      softmax_rows_backward<T>(d.column_range(0, ScoreBlock<T>::padded(block)), p, head.scale);
      for (Index i = 0; i < block.count; ++i) {
        bias_backward(head, block.first + i,
                      d.row(i) + ScoreBlock<T>::columns_seen(head, block, i).begin, gradients);
      }
      drop_weights(head, block, p);

      multiply(head, gradients.queries.row_range(block.first, block.count), d, keys.panels());
      d_keys.add(head, block.keys, d, head.queries.row_range(block.first, block.count));
      d_values.add(head, block.keys, p, d_outputs.row_range(block.first, block.count));
    }
  });
  d_keys.finish();
  d_values.finish();
}

HEED_FOR_FLOATS(attend);
HEED_FOR_FLOATS(attend_backward);

}  // namespace heed::kernels
