#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>

#include "autograd/internal/op.h"
#include "autograd/src/ops/reductions/grouped.h"

namespace heed {
using namespace detail;

namespace {

Grouping by_sequence(const char* op, const Sequences& x) {
  check_defined(op, x.values());
  return {x, x.values().shape()};
}

// One token of each sequence, `back` tokens before the offset of sequence i + `shift`.
Tensor one_token_each(const char* op, const Sequences& x, Index shift, Index back) {
  check_defined(op, x.values());
  std::vector<Index> rows(x.size());
  for (Index i = 0; i < x.size(); ++i)
    rows[i] = x.lengths()[i] > 0 ? x.offsets()[i + shift] - back : -1;
  return pick_rows(op, x.values(), std::move(rows));
}

}  // namespace

Sequences detail::as_sequences(const char* op, const Tensor& x) {
  check_defined(op, x);
  if (x.rank() != 3)
    throw Error("{}: the input must be [batch, time, width], not {}", op, x.shape());
  return {reshape(x, {x.size(0) * x.size(1), x.size(2)}), std::vector<Index>(x.size(0), x.size(1))};
}

Tensor detail::as_batch(const Sequences& x, Index time) {
  return reshape(x.values(), {x.size(), time, x.values().size(1)});
}

const Tensor& detail::token_features(const char* op, const Sequences& x, Axis axis) {
  if (checked_axis(op, x.values(), axis) == 0) {
    throw Error("{}: works within each token, but axis {} of {} is the token axis", op, Index{axis},
                x.values().shape());
  }
  return x.values();
}

void detail::check_same_lengths(const char* op, const Sequences& a, const Sequences& b) {
  if (&a.lengths() == &b.lengths()) return;
  if (a.size() != b.size())
    throw Error("{}: one batch has {} sequences and another {}", op, a.size(), b.size());
  for (Index i = 0; i < a.size(); ++i) {
    if (a.lengths()[i] != b.lengths()[i]) {
      throw Error("{}: sequence {} has the length {} in one batch and {} in another", op, i,
                  a.lengths()[i], b.lengths()[i]);
    }
  }
}

void detail::check_token_axis(const char* op, const Sequences& x, const Tensor& result) {
  if (x.values().rank() != result.rank()) {
    throw Error(
        "{}: sequences of shape {} would broadcast to {}, across their tokens; give them an axis "
        "of size 1",
        op, x.values().shape(), result.shape());
  }
}

Tensor sum(const Sequences& x) {
  return grouped_sum("sum", x.values(), by_sequence("sum", x), kernels::Divide::no);
}

Tensor mean(const Sequences& x) {
  check_floating("mean", x.values());
  return grouped_sum("mean", x.values(), by_sequence("mean", x), kernels::Divide::by_size);
}

Tensor max(const Sequences& x) {
  return grouped_extremes("max", x.values(), by_sequence("max", x), kernels::Extreme::largest)
      .values;
}

Tensor first(const Sequences& x) { return one_token_each("first", x, 0, 0); }
Tensor last(const Sequences& x) { return one_token_each("last", x, 1, 1); }

Sequences softmax(const Sequences& x) {
  return x.with_values(
      grouped_softmax("softmax", x.values(), by_sequence("softmax", x), kernels::Softmax::plain));
}

Sequences log_softmax(const Sequences& x) {
  return x.with_values(grouped_softmax("log_softmax", x.values(), by_sequence("log_softmax", x),
                                       kernels::Softmax::log));
}

Sequences broadcast(const Tensor& rows, const Sequences& like) {
  check_defined("broadcast", rows);
  if (rows.rank() == 0 || rows.size(0) != like.size()) {
    throw Error("broadcast: {} sequences need a row each, not {}", like.size(), rows.shape());
  }
  return like.with_values(Grouping(like, rows.shape()).spread("broadcast", rows));
}

Sequences cat(const std::vector<Sequences>& parts, Axis axis) {
  if (parts.empty()) throw Error("cat: there are no sequences to join");
  std::vector<Tensor> values;
  for (const Sequences& part : parts) {
    check_same_lengths("cat", parts[0], part);
    values.push_back(token_features("cat", part, axis));
  }
  return parts[0].with_values(cat(values, axis));
}

Sequences pack(const std::vector<Tensor>& sequences) {
  if (sequences.empty()) throw Error("pack: there are no sequences");
  std::vector<Index> lengths;
  lengths.reserve(sequences.size());
  for (const Tensor& x : sequences) lengths.push_back(x.size(checked_axis("pack", x, 0)));
  return {cat(sequences), std::move(lengths)};
}

Sequences index_select(const Sequences& x, const std::vector<Index>& positions) {
  check_defined("index_select", x.values());
  std::vector<Index> rows, lengths;
  for (const Index position : positions) {
    if (position < 0 || position >= x.size())
      throw Error("index_select: there is no sequence {} among {}", position, x.size());
    lengths.push_back(x.lengths()[position]);
    for (Index row = x.offsets()[position]; row < x.offsets()[position + 1]; ++row)
      rows.push_back(row);
  }
  return {pick_rows("index_select", x.values(), std::move(rows)), std::move(lengths)};
}

Sequences flip(const Sequences& x) {
  check_defined("flip", x.values());
  std::vector<Index> rows;
  for (Index i = 0; i < x.size(); ++i) {
    for (Index token = x.offsets()[i + 1]; token > x.offsets()[i];) rows.push_back(--token);
  }
  return x.with_values(pick_rows("flip", x.values(), std::move(rows)));
}

}  // namespace heed
