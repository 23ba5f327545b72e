#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/memory_ops.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "core/kernels/vector_math.h"

namespace heed {
using namespace detail;

namespace {

// Which queries meet which of the memory's tokens.
class Pairing {
 public:
  Pairing(const char* op, const Sequences& memory, const std::vector<Index>& sources)
      : memory_(memory.offsets()), sources_(sources) {
    check_defined(op, memory.values());
    for (const Index source : sources) {
      if (source < 0 || source >= memory.size())
        throw Error("{}: sequence {} is outside a batch of {}", op, source, memory.size());
      lengths_.push_back(memory.lengths()[source]);
      pairs_.push_back(pairs_.back() + lengths_.back());
    }
  }

  Index count() const { return pairs_.back(); }
  const std::vector<Index>& lengths() const { return lengths_; }

  // Calls visit(query, token, pair). One thread takes all the queries of a sequence, in order, so
  // each may add to its query's and its token's gradients. A pair is `cost` elements of work.
  template <class Visit>
  void for_each(Index cost, const Visit& visit) const {
    const Index sequences = std::ssize(memory_) - 1;
    const Index block = kernels::items_per_grain(count() * cost / std::max<Index>(1, sequences));
    kernels::parallel_blocks(
        sequences, std::max(block, sequences / 64), [&](Index begin, Index end) {
          for (Index query = 0; query < std::ssize(sources_); ++query) {
            const Index source = sources_[query];
            for (Index j = 0; source >= begin && source < end && j < lengths_[query]; ++j)
              visit(query, memory_[source] + j, pairs_[query] + j);
          }
        });
  }

  // For the twins: a row for each pair, from `queries` [rows, width] or `memory` [tokens, width].
  Tensor of_queries(const Tensor& queries) const { return for_pairs(queries, true); }
  Tensor of_tokens(const Tensor& memory) const { return for_pairs(memory, false); }

 private:
  Tensor for_pairs(const Tensor& x, bool by_query) const {
    std::vector<Index> rows(count());
    for_each(1,
             [&](Index query, Index token, Index pair) { rows[pair] = by_query ? query : token; });
    return pick_rows("index_select", x, std::move(rows));
  }

  std::vector<Index> memory_, sources_, lengths_, pairs_{0};
};

// A tanh takes about as long as this many multiply-adds.
constexpr Index tanh_cost = 8;

void check_queries(const char* op, const Tensor& queries, const Sequences& keys, Index rows) {
  check_floating(op, queries);
  check_same_dtype(op, queries, keys.values());
  check_rank(op, "the keys", keys.values(), 2);
  check_shape(op, "the queries", queries, {rows, keys.values().size(1)});
}

// Scoring and reading are each other's derivatives. For the results that are defined,
//   scores[pair] = rows[query] . memory[token]
//   sums[query] += weights[pair] * memory[token]
//   gradient of `source`[token] += weights[pair] * rows[query]
// The last is in place, since T steps must not cost T full-size gradients.
void multiply_pairs(const Pairing& pairing, const Tensor& memory, const Tensor& rows,
                    const Tensor& weights, const Tensor& scores, const Tensor& sums,
                    const Input& source = {}) {
  const Tensor m = dense(memory), r = dense(rows), w = dense(weights);
  const Index width = m.size(1);
  kernels::with_float(m.dtype(), [&]<class T>() {
    const T *token_0 = elements<T>(m), *row_0 = elements<T>(r), *weight = elements<T>(w);
    T *score = elements<T>(scores), *sum_0 = elements<T>(sums);
    T* d_0 = source.wanted() ? elements<T>(source.destination()) : nullptr;
    pairing.for_each(2 * width, [&](Index query, Index token, Index pair) {
      const Index i = query * width, j = token * width;
      if (score != nullptr) score[pair] = kernels::dot(row_0 + i, token_0 + j, width);
      if (sum_0 != nullptr) kernels::add_scaled(sum_0 + i, token_0 + j, weight[pair], width);
      if (d_0 != nullptr) kernels::add_scaled(d_0 + j, row_0 + i, weight[pair], width);
    });
  });
}

template <class T>
void differentiate_additive_scores(const Pairing& pairing, const Tensor& grad, const Saved& queries,
                                   const Saved& keys, const Saved& v) {
  const Tensor g = dense(grad), q = dense(queries.value()), k = dense(keys.value());
  const Tensor u = dense(v.value()), dq = zeros_like(q), dv = zeros_like(q);
  const Tensor dk = keys.wanted() ? keys.destination() : zeros_like(k);
  const Index width = q.size(1);
  pairing.for_each(tanh_cost * width, [&](Index query, Index token, Index pair) {
    const Index i = query * width, j = token * width;
    kernels::additive_score_backward<T>(
        {elements<T>(dq) + i, elements<T>(dk) + j, elements<T>(dv) + i},
        {elements<T>(q) + i, elements<T>(k) + j, elements<T>(u)}, elements<T>(g)[pair], width);
  });
  queries.add(dq);
  v.add(dv);
}

}  // namespace

Sequences dot_scores(const Tensor& queries, const Sequences& keys,
                     const std::vector<Index>& sources) {
  check_queries("dot_scores", queries, keys, std::ssize(sources));
  const Pairing pairing("dot_scores", keys, sources);
  Tensor scores = empty({pairing.count(), 1}, queries.dtype());
  multiply_pairs(pairing, keys.values(), queries, {}, scores, {});
  if (Op op{"dot_scores", queries, keys.values()}) {
    op.guard_nans_unless(looks_finite(scores));
    op.fall_back_on(
        [pairing](const Tensor& q, const Tensor& k) {
          return sum(pairing.of_queries(q) * pairing.of_tokens(k), 1, {.keepdim = true});
        },
        queries, keys.values());
    op.record(scores,
              [pairing, q = op.save(queries), k = op.save(keys.values())](const Tensor& grad) {
                const Tensor dq = zeros_like(q.value());
                multiply_pairs(pairing, k.value(), q.value(), grad, {}, dq, k);
                q.add(dq);
              });
  }
  return {scores, pairing.lengths()};
}

Sequences additive_scores(const Tensor& queries, const Sequences& keys,
                          const std::vector<Index>& sources, const Tensor& v) {
  const char* name = "additive_scores";
  check_queries(name, queries, keys, std::ssize(sources));
  check_same_dtype(name, queries, v);
  check_shape(name, "v", v, {1, queries.size(1)});
  const Pairing pairing(name, keys, sources);
  const Tensor q = dense(queries), k = dense(keys.values()), u = dense(v);
  const Index width = q.size(1);
  Tensor scores = empty({pairing.count(), 1}, q.dtype());
  kernels::with_float(q.dtype(), [&]<class T>() {
    pairing.for_each(tanh_cost * width, [&](Index query, Index token, Index pair) {
      elements<T>(scores)[pair] = kernels::additive_score<T>(
          {elements<T>(q) + query * width, elements<T>(k) + token * width, elements<T>(u)}, width);
    });
    if (Op op{name, queries, keys.values(), v}) {
      op.guard_nans_unless(looks_finite(scores));
      op.fall_back_on(
          [pairing](const Tensor& q, const Tensor& k, const Tensor& v) {
            return linear(tanh(pairing.of_queries(q) + pairing.of_tokens(k)), v);
          },
          queries, keys.values(), v);
      op.record(scores, [pairing, q = op.save(queries), k = op.save(keys.values()),
                         v = op.save(v)](const Tensor& grad) {
        differentiate_additive_scores<T>(pairing, grad, q, k, v);
      });
    }
  });
  return {scores, pairing.lengths()};
}

Tensor weighted_sum(const Sequences& values, const Sequences& weights,
                    const std::vector<Index>& sources) {
  const char* name = "weighted_sum";
  check_floating(name, values.values());
  check_same_dtype(name, values.values(), weights.values());
  check_rank(name, "the values", values.values(), 2);
  const Pairing pairing(name, values, sources);
  if (weights.lengths() != pairing.lengths() || row_width(weights.values()) != 1) {
    throw Error("{}: needs one weight for each token of each query's sequence, {} in all, not {}",
                name, pairing.count(), weights.values().shape());
  }
  Tensor sums = zeros({sources.size(), values.values().size(1)}, values.values().dtype());
  multiply_pairs(pairing, values.values(), {}, weights.values(), {}, sums);
  if (Op op{name, values.values(), weights.values()}) {
    op.guard_nans_unless(looks_finite(sums));
    op.fall_back_on(
        [pairing](const Tensor& v, const Tensor& w) {
          return sum(Sequences(pairing.of_tokens(v) * reshape(w, {pairing.count(), 1}),
                               pairing.lengths()));
        },
        values.values(), weights.values());
    op.record(sums, [pairing, v = op.save(values.values()),
                     w = op.save(weights.values())](const Tensor& grad) {
      const Tensor dw = empty_like(w.value());
      multiply_pairs(pairing, v.value(), grad, w.value(), dw, {}, v);
      w.add(dw);
    });
  }
  return sums;
}

Tensor weighted_sum(const Sequences& values, const Sequences& weights) {
  check_same_lengths("weighted_sum", values, weights);
  return weighted_sum(values, weights, arange(values.size()).to_vector<Index>());
}

}  // namespace heed
