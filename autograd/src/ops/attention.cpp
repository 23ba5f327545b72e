#include <heed/autograd/attention.h>
#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <numeric>

#include "autograd/src/op.h"
#include "core/kernels/attention.h"
#include "core/kernels/parallel.h"

namespace heed {
using namespace detail;

namespace {

// The kernel takes any distance between rows, so a slice of a wider matrix needs no copy.
Tensor with_contiguous_rows(const Tensor& x) { return strides(x)[1] == 1 ? x : dense(x); }

// Where each head of each sequence is, and how it attends.
class AttentionPlan {
 public:
  AttentionPlan(const Sequences& queries, const Sequences& keys, const AttentionOptions& options)
      : options_(options), queries_(queries.offsets()), keys_(keys.offsets()), random_(0) {
    if (options.window)
      reach_.back = reach_.ahead = std::min(*options.window, kernels::Reach::unlimited);
    if (options.causal) reach_.ahead = 0;
    if (!is_training()) options_.dropout = 0;
    if (options_.dropout > 0) random_ = Generator(default_generator().bits());

    if (options.weights == AttentionWeights::received) {
      weight_lengths_ = keys.lengths();
      weights_ = keys_;
    } else if (options.weights == AttentionWeights::all) {
      for (Index i = 0; i < queries.size(); ++i) {
        weights_.push_back(weights_.back());
        for (Index query = 0; query < queries.lengths()[i]; ++query) {
          weight_lengths_.push_back(
              reach_.visible(query, queries.lengths()[i], keys.lengths()[i]).size());
          weights_.back() += weight_lengths_.back();
        }
      }
    }
  }

  Shape weights_shape() const { return {weights_.back(), options_.heads}; }
  const std::vector<Index>& weight_lengths() const { return weight_lengths_; }

  struct Place {
    Index sequence, head;
  };

  // The longest first, so that the threads finish together.
  template <class Visit>
  void for_each_head(const Visit& visit) const {
    std::vector<Index> order(queries_.size() - 1);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](Index a, Index b) { return keys_[a + 1] - keys_[a] > keys_[b + 1] - keys_[b]; });
    kernels::parallel_for(std::ssize(order) * options_.heads, [&](Index task) {
      visit(Place{order[task / options_.heads], task % options_.heads});
    });
  }

  template <class T>
  kernels::Matrix<T> by_query(const Tensor& x, Place at) const {
    return part<T>(x, queries_, at);
  }
  template <class T>
  kernels::Matrix<T> by_key(const Tensor& x, Place at) const {
    return part<T>(x, keys_, at);
  }

  template <class T>
  kernels::HeadWeights<T> weights(const Tensor& x, Place at) const {
    if (!x.defined()) return {};
    if (options_.weights == AttentionWeights::all) return {part<T>(x, weights_, at), {}};
    return {{}, part<T>(x, weights_, at)};
  }

  template <class T>
  kernels::AttentionHead<T> head(const Tensor& q, const Tensor& k, const Tensor& v,
                                 Place at) const {
    const Index width = q.size(1) / options_.heads;
    return {by_query<const T>(q, at),
            by_key<const T>(k, at),
            by_key<const T>(v, at),
            reach_,
            static_cast<T>(options_.scale.value_or(1 / std::sqrt(static_cast<double>(width)))),
            options_.dropout,
            random_.fork(at.sequence).fork(at.head)};
  }

 private:
  template <class T>
  kernels::Matrix<T> part(const Tensor& x, const std::vector<Index>& offsets, Place at) const {
    const Index width = x.size(1) / options_.heads, first = offsets[at.sequence];
    return matrix<T>(x)
        .row_range(first, offsets[at.sequence + 1] - first)
        .column_range(at.head * width, width);
  }

  AttentionOptions options_;
  kernels::Reach reach_;
  std::vector<Index> queries_, keys_, weights_{0};  // The first row of each sequence.
  std::vector<Index> weight_lengths_;
  Generator random_;
};

void check_attention(const Sequences& queries, const Sequences& keys, const Sequences& values,
                     const AttentionOptions& options) {
  const char* op = "attention";
  const Tensor &q = queries.values(), &k = keys.values(), &v = values.values();
  check_floating(op, q);
  check_rank(op, "the queries", q, 2);
  for (const Tensor* other : {&k, &v}) {
    check_same_dtype(op, q, *other);
    check_rank(op, "the keys and values", *other, 2);
  }
  check_same_lengths(op, keys, values);
  if (queries.size() != keys.size() || q.size(1) != k.size(1)) {
    throw Error("attention: {} sequences of queries {} do not fit {} sequences of keys {}",
                queries.size(), q.shape(), keys.size(), k.shape());
  }
  check_positive(op, "heads", options.heads);
  for (const Index width : {q.size(1), v.size(1)}) {
    if (width == 0 || width % options.heads != 0)
      throw Error("attention: {} heads do not divide the width {}", options.heads, width);
  }
  check_not_negative(op, "the window", static_cast<double>(options.window.value_or(0)));
  check_fraction(op, "dropout", options.dropout);
  check_above_zero(op, "the scale", options.scale.value_or(1));
}

template <class T>
void differentiate_attention(const AttentionPlan& plan, std::span<const Tensor> grads,
                             const Saved& queries, const Saved& keys, const Saved& values) {
  const Tensor q = with_contiguous_rows(queries.value()), k = with_contiguous_rows(keys.value()),
               v = with_contiguous_rows(values.value());
  const Tensor d_outputs =
      grads[0].defined() ? dense(grads[0]) : zeros({q.size(0), v.size(1)}, q.dtype());
  const Tensor d_weights = grads[1].defined() ? dense(grads[1]) : Tensor();
  const Tensor dq = zeros_like(q), dk = zeros_like(k), dv = zeros_like(v);
  plan.for_each_head([&](AttentionPlan::Place at) {
    kernels::attend_backward<T>(
        plan.head<T>(q, k, v, at), plan.by_query<const T>(d_outputs, at),
        plan.weights<const T>(d_weights, at),
        {plan.by_query<T>(dq, at), plan.by_key<T>(dk, at), plan.by_key<T>(dv, at)});
  });
  queries.add(dq);
  keys.add(dk);
  values.add(dv);
}

}  // namespace

Attended<Sequences> attention(const Sequences& queries, const Sequences& keys,
                              const Sequences& values, const AttentionOptions& options) {
  check_attention(queries, keys, values, options);
  const Tensor q = with_contiguous_rows(queries.values()), k = with_contiguous_rows(keys.values()),
               v = with_contiguous_rows(values.values());
  const AttentionPlan plan(queries, keys, options);
  Tensor outputs = zeros({q.size(0), v.size(1)}, q.dtype());
  Tensor weights =
      options.weights == AttentionWeights::none ? Tensor() : zeros(plan.weights_shape(), q.dtype());
  kernels::with_float(q.dtype(), [&]<class T>() {
    plan.for_each_head([&](AttentionPlan::Place at) {
      kernels::attend<T>(plan.head<T>(q, k, v, at), plan.by_query<T>(outputs, at),
                         plan.weights<T>(weights, at));
    });
    if (Op op{"attention", queries.values(), keys.values(), values.values()}) {
      op.shield_unless(looks_finite(outputs));
      op.record_all({&outputs, &weights},
                    [plan, q = op.save(queries.values()), k = op.save(keys.values()),
                     v = op.save(values.values())](std::span<const Tensor> grads) {
                      differentiate_attention<T>(plan, grads, q, k, v);
                    });
    }
  });
  return {queries.with_values(outputs),
          weights.defined() ? Sequences(weights, plan.weight_lengths()) : Sequences()};
}

}  // namespace heed
