#include <heed/autograd/arithmetic.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <atomic>
#include <numeric>

#include "autograd/internal/op.h"
#include "autograd/src/ops/attention/attention_plan.h"
#include "core/kernels/parallel.h"

namespace heed {
using namespace detail;

namespace {

// The kernel takes any distance between rows, so a slice of a wider matrix needs no copy.
Tensor with_contiguous_rows(const Tensor& x) { return strides(x)[1] == 1 ? x : dense(x); }

// One head of one sequence, and its part of each tensor. Undefined tensors give empty parts.
struct AttentionTask {
  const AttentionPlan& plan;
  Index sequence, head;

  // Of a matrix whose columns are `heads` heads, and whose sequences start at `rows`.
  template <class T>
  kernels::Matrix<T> part(const Tensor& x, const std::vector<Index>& rows, Index heads) const {
    return share(matrix<T>(x).row_range(rows[sequence], rows[sequence + 1] - rows[sequence]),
                 heads);
  }
  template <class T>
  kernels::Matrix<T> share(kernels::Matrix<T> x, Index heads) const {
    const Index width = x.columns / heads;
    return x.column_range(head / (plan.heads / heads) * width, width);
  }

  // Of a tensor that broadcasts to the scores.
  template <class T>
  kernels::Matrix<T> of_scores(const Tensor& x) const {
    if (!x.defined()) return {};
    const auto step = [&](int axis) { return x.size(axis) == 1 ? 0 : strides(x)[axis]; };
    return {elements<T>(x) + sequence * step(0) + head * step(1), plan.queries_in(sequence),
            plan.key_lengths[sequence], step(2), step(3)};
  }

  // Where the distance 0 is, in a row of a contiguous [..., distances].
  template <class T>
  T* of_distances(const Tensor& x, Index row) const {
    return x.defined() ? elements<T>(x) + row * x.size(-1) + plan.scores[3] : nullptr;
  }

  template <class T>
  kernels::HeadWeights<T> of_weights(const Tensor& x) const {
    if (!x.defined()) return {};
    const kernels::Matrix<T> column = part<T>(x, plan.weight_rows, plan.heads);
    if (plan.weights == AttentionWeights::all) return {column, {}};
    return {{}, column};
  }
};

// Calls visit(task, upcoming), the longest first, so that the threads finish together. Meanwhile
// the thread fetches what wants(next task, upcoming) names.
template <class Wants, class Visit>
void for_each_attention_task(const AttentionPlan& plan, const Wants& wants, const Visit& visit) {
  std::vector<Index> order(plan.batch());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return plan.key_lengths[a] > plan.key_lengths[b]; });
  const auto task = [&](Index i) {
    return AttentionTask{plan, order[i / plan.heads], i % plan.heads};
  };
  // A short step of decoding does not repay waking another thread.
  const bool is_small =
      plan.key_rows.back() * plan.scores[2] * plan.output_width < kernels::parallel_grain;
  const Index tasks = plan.batch() * plan.heads, workers = is_small ? 1 : kernels::free_threads();
  const auto cost = [&](Index i) { return plan.queries_in(i) * plan.key_lengths[i]; };
  Index total = 0;
  for (const Index i : order) total += plan.heads * cost(i);
  std::atomic<Index> unclaimed = 0;
  kernels::parallel_for(std::min(tasks, workers), [&](Index) {
    kernels::Prefetcher upcoming;
    for (Index now = unclaimed++; now < tasks;) {
      // A thread with a large share of the work in hand leaves the next task to the others.
      const bool claims_next =
          plan.scores[2] > 1 && 16 * (workers - 1) * cost(task(now).sequence) <= total;
      const Index next = claims_next ? unclaimed++ : tasks;
      upcoming.clear();
      if (next < tasks) wants(task(next), upcoming);
      visit(task(now), upcoming);
      now = claims_next ? next : unclaimed++;
    }
  });
}

// The operands as the kernel reads them. Keys and values are in one tensor, or one a sequence.
class AttentionReader {
 public:
  AttentionReader(const AttentionOperands& x, std::span<const Tensor> keys,
                  std::span<const Tensor> values)
      : queries_(with_contiguous_rows(x.queries)),
        bias_(x.bias),
        by_distance_(x.by_distance.defined() ? dense(x.by_distance) : Tensor()) {
    for (const Tensor& part : keys) keys_.push_back(with_contiguous_rows(part));
    for (const Tensor& part : values) values_.push_back(with_contiguous_rows(part));
  }
  explicit AttentionReader(const AttentionOperands& x)
      : AttentionReader(x, {&x.keys, 1}, {&x.values, 1}) {}

  template <class T>
  kernels::AttentionHead<T> head(const AttentionTask& at, kernels::Prefetcher& upcoming) const {
    const AttentionPlan& plan = at.plan;
    const auto by_key = [&](const std::vector<Tensor>& x) {
      return x.size() == 1 ? at.part<const T>(x[0], plan.key_rows, plan.kv_heads)
                           : at.share(matrix<const T>(x[at.sequence]), plan.kv_heads);
    };
    return {at.part<const T>(queries_, plan.query_rows, plan.heads),
            by_key(keys_),
            by_key(values_),
            plan.reach,
            static_cast<T>(plan.scale),
            plan.dropout,
            plan.random_for(at.sequence, at.head),
            at.of_scores<const bool>(plan.mask),
            at.of_scores<const T>(bias_),
            at.of_distances<const T>(by_distance_, at.head),
            &upcoming};
  }

  template <class T>
  void fetch(const AttentionTask& at, kernels::Prefetcher& upcoming) const {
    const kernels::AttentionHead<T> next = head<T>(at, upcoming);
    for (const auto& part : {next.keys, next.values, next.queries}) upcoming.add(part);
  }

 private:
  Tensor queries_, bias_, by_distance_;
  std::vector<Tensor> keys_, values_;
};

// Checks the biases, and leaves the keys and values to the caller.
AttentionOperands attention_operands(AttentionPlan& plan, const Tensor& queries,
                                     const AttentionOptions& options) {
  AttentionOperands x{queries, {}, {}, {}, {}};
  x.by_distance = bias_by_distance(options, plan.scores[2], plan.scores[3], queries.dtype());
  if (options.bias.defined()) {
    check_dtype("attention", "the bias", options.bias, queries.dtype());
    x.bias = plan.with_score_axes("bias", options.bias);
    // The kernel divides a bias by the scale, and the lowest float is a common bias.
    x.queries = queries * std::exchange(plan.scale, 1);
  }
  return x;
}

struct AttentionResults {
  AttentionResults(const AttentionPlan& plan, const AttentionReader& reader, DType dtype)
      : outputs(empty({plan.query_rows.back(), plan.output_width}, dtype)) {
    if (plan.weights != AttentionWeights::none)
      weights = zeros({plan.weight_rows.back(), plan.heads}, dtype);
    kernels::with_float(dtype, [&]<class T>() {
      const auto wants = [&](const AttentionTask& at, kernels::Prefetcher& upcoming) {
        reader.fetch<T>(at, upcoming);
      };
      for_each_attention_task(plan, wants,
                              [&](const AttentionTask& at, kernels::Prefetcher& upcoming) {
                                kernels::attend<T>(reader.head<T>(at, upcoming),
                                                   at.part<T>(outputs, plan.query_rows, plan.heads),
                                                   at.of_weights<T>(weights));
                              });
    });
  }

  Attended<Sequences> for_queries(const Sequences& queries, const AttentionPlan& plan) const {
    return {queries.with_values(outputs),
            weights.defined() ? Sequences(weights, plan.weight_lengths) : Sequences()};
  }

  Tensor outputs, weights;
};

// A guard's stand-in for a bias of -inf must still hide its key.
Tensor still_hiding(const Tensor& bias) {
  return NanGuard::is_active() && bias.defined() ? masked_fill(bias, bias <= -1e14, -INFINITY)
                                                 : bias;
}

struct SavedAttention {
  Saved queries, keys, values, bias, by_distance;
};

// Each task writes a part of its own, and what tasks share is summed afterwards.
void differentiate_attention(const AttentionPlan& plan, std::span<const Tensor> grads,
                             const SavedAttention& saved) {
  AttentionOperands x{saved.queries.value(), saved.keys.value(), saved.values.value(),
                      still_hiding(saved.bias.value()), saved.by_distance.value()};
  const DType dtype = x.queries.dtype();
  const Index tokens = x.keys.size(0), group = plan.heads / plan.kv_heads;
  const Tensor d_outputs =
      grads[0].defined() ? dense(grads[0]) : zeros({x.queries.size(0), plan.output_width}, dtype);
  const Tensor d_weights = grads[1].defined() ? dense(grads[1]) : Tensor();
  AttentionOperands d{empty_like(x.queries),
                      empty({tokens, x.queries.size(1)}, dtype),
                      empty({tokens, plan.output_width}, dtype),
                      {},
                      {}};
  if (saved.bias.wanted())
    d.bias = zeros({plan.batch(), plan.heads, x.bias.size(2), x.bias.size(3)}, dtype);
  if (saved.by_distance.wanted())
    d.by_distance = zeros(x.by_distance.shape().with_inserted(0, plan.batch()), dtype);

  const AttentionReader reader(x);
  kernels::with_float(dtype, [&]<class T>() {
    const auto wants = [&](const AttentionTask& at, kernels::Prefetcher& upcoming) {
      reader.fetch<T>(at, upcoming);
      upcoming.add(at.part<T>(d_outputs, plan.query_rows, plan.heads));
      for (const Tensor* x : {&d.keys, &d.values})
        upcoming.add(at.part<T>(*x, plan.key_rows, plan.heads));
    };
    for_each_attention_task(
        plan, wants, [&](const AttentionTask& at, kernels::Prefetcher& upcoming) {
          kernels::attend_backward<T>(
              reader.head<T>(at, upcoming),
              at.part<const T>(d_outputs, plan.query_rows, plan.heads),
              at.of_weights<const T>(d_weights),
              {at.part<T>(d.queries, plan.query_rows, plan.heads),
               at.part<T>(d.keys, plan.key_rows, plan.heads),
               at.part<T>(d.values, plan.key_rows, plan.heads), at.of_scores<T>(d.bias),
               at.of_distances<T>(d.by_distance, at.sequence * plan.heads + at.head)});
        });
  });
  const auto summed_over_groups = [&](const Tensor& all) {
    const Shape shape{tokens, plan.kv_heads, group, all.size(1) / plan.heads};
    return reshaped(sum_to(reshaped(all, shape), shape.with(2, 1)), {tokens, all.size(1) / group});
  };
  saved.queries.add(d.queries);
  saved.keys.add(summed_over_groups(d.keys));
  saved.values.add(summed_over_groups(d.values));
  saved.bias.add(d.bias);
  saved.by_distance.add(d.by_distance);
}

void check_attention_matrices(const Tensor& queries, const Tensor& keys, const Tensor& values) {
  check_floating("attention", queries);
  check_rank("attention", "the queries", queries, 2);
  for (const Tensor* other : {&keys, &values}) {
    check_same_dtype("attention", queries, *other);
    check_rank("attention", "the keys and values", *other, 2);
  }
}

}  // namespace

Attended<Sequences> attention(const Sequences& queries, const Sequences& keys,
                              const Sequences& values, const AttentionOptions& options) {
  check_attention_matrices(queries.values(), keys.values(), values.values());
  check_same_lengths("attention", keys, values);
  AttentionPlan plan(queries, keys.lengths(), keys.values().size(1), values.values().size(1),
                     options);
  AttentionOperands x = attention_operands(plan, queries.values(), options);
  x.keys = keys.values();
  x.values = values.values();
  AttentionResults y(plan, AttentionReader(x), x.queries.dtype());
  if (Op op{"attention", x.queries, x.keys, x.values, x.bias, x.by_distance}) {
    // A NaN in a query or key that the mask hides does not show in the outputs.
    op.guard_nans_unless(
        looks_finite(y.outputs) &&
        (!plan.mask.defined() || (looks_finite(dense(x.queries)) && looks_finite(dense(x.keys)))));
    op.fall_back_on_all(
        [plan](const std::vector<Tensor>& in) {
          return composed_attention(plan, {in[0], in[1], in[2], still_hiding(in[3]), in[4]});
        },
        {x.queries, x.keys, x.values, x.bias, x.by_distance});
    op.record_all(
        {&y.outputs, &y.weights},
        [plan, saved = SavedAttention{op.save(x.queries), op.save(x.keys), op.save(x.values),
                                      op.save(x.bias), op.save(x.by_distance)}](
            std::span<const Tensor> grads) { differentiate_attention(plan, grads, saved); });
  }
  return y.for_queries(queries, plan);
}

Attended<Sequences> detail::attention_to_parts(const Sequences& queries,
                                               const std::vector<Tensor>& keys,
                                               const std::vector<Tensor>& values,
                                               const AttentionOptions& options) {
  if (is_recording()) return attention(queries, pack(keys), pack(values), options);
  check_attention_matrices(queries.values(), keys.at(0), values.at(0));
  std::vector<Index> lengths;
  lengths.reserve(keys.size());
  for (const Tensor& part : keys) lengths.push_back(part.size(0));
  AttentionPlan plan(queries, std::move(lengths), keys[0].size(1), values[0].size(1), options);
  const AttentionOperands x = attention_operands(plan, queries.values(), options);
  AttentionResults y(plan, AttentionReader(x, keys, values), x.queries.dtype());
  // No tape records, but this still severs the result of a severed input, and checks for NaN.
  if (Op op{"attention", x.queries, x.bias, x.by_distance})
    op.record_all({&y.outputs, &y.weights}, [](std::span<const Tensor>) {});
  return y.for_queries(queries, plan);
}

}  // namespace heed
