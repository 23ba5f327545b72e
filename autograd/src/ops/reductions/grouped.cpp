#include "autograd/src/ops/reductions/grouped.h"

#include <heed/autograd/shaping.h>

#include "autograd/internal/formulas.h"

namespace heed::detail {
using kernels::Divide;
using kernels::Softmax;

namespace {

void record_softmax(const char* name, const Tensor& x, Tensor& y, const Grouping& grouping,
                    Softmax kind) {
  if (Op op{name, x}) {
    op.record_formula(
        y, [x = op.input(x), y = op.save_result(y), grouping, kind](const Tensor& grad) {
          if (!creates_graph()) {
            Tensor dx = empty_like(grad);
            kernels::with_float(dx.dtype(), [&]<class T>() {
              kernels::softmax_groups_backward<T>(elements<T>(dx), elements<T>(dense(grad)),
                                                  elements<T>(y.value()), grouping.groups(), kind);
            });
            return x.add(std::move(dx));
          }
          // Both are u - p * sum(u), where u is the gradient of log p.
          const Tensor p = kind == Softmax::log ? exp(y.value()) : y.value();
          const Tensor u = kind == Softmax::log ? grad : chain_rule(std::multiplies(), grad, p);
          x.add(u - times(p, grouping.spread("sum", grouped_sum("sum", u, grouping, Divide::no))));
        });
  }
}

// One over each group's size, to broadcast against its `result`.
Tensor shares(const kernels::Groups& groups, const Tensor& result) {
  if (groups.offsets == nullptr) return like(result, 1.0 / groups.length);
  std::vector<double> all(groups.count);
  for (Index i = 0; i < groups.count; ++i) all[i] = 1.0 / std::max<Index>(1, groups.size(i));
  Shape shape(std::vector(result.rank(), 1));
  return copied(tensor(all, shape.with(0, groups.count)), result.dtype());
}

// Where each group's winners are among all the elements, or -1.
std::vector<Index> winning_elements(const Tensor& winners, const kernels::Groups& groups) {
  std::vector<Index> places = winners.to_vector<Index>();
  for (Index i = 0; i < std::ssize(places); ++i) {
    if (places[i] >= 0)
      places[i] = (groups.first(i / groups.width) + places[i]) * groups.width + i % groups.width;
  }
  return places;
}

}  // namespace

Grouping::Grouping(const Shape& shape, int first, int last, const Shape& reduced_shape)
    : groups_{extent(shape, 0, first), extent(shape, last, shape.rank()),
              extent(shape, first, last)},
      full_shape_(shape),
      reduced_shape_(reduced_shape),
      kept_shape_(shape) {
  for (int axis = first; axis < last; ++axis) kept_shape_[axis] = 1;
}

Grouping::Grouping(const Sequences& sequences, const Shape& shape)
    : groups_{sequences.size(), extent(shape, 1, shape.rank())},
      offsets_(sequences.offsets()),
      full_shape_(shape.with(0, offsets_.back())),
      reduced_shape_(shape.with(0, sequences.size())) {}

kernels::Groups Grouping::groups() const {
  kernels::Groups groups = groups_;
  if (!offsets_.empty()) groups.offsets = offsets_.data();
  return groups;
}

Tensor Grouping::spread(const char* name, const Tensor& x) const {
  if (offsets_.empty()) return expand(reshape(x, kept_shape_), full_shape_);
  std::vector<Index> owners;
  for (Index i = 0; i < groups_.count; ++i) owners.resize(offsets_[i + 1], i);
  return pick_rows(name, x, std::move(owners), groups_.width, full_shape_);
}

Tensor grouped_sum(const char* name, const Tensor& x, const Grouping& grouping, Divide divide) {
  const Tensor rows = dense(x);
  Tensor y = empty(grouping.reduced_shape(), x.dtype() == DType::boolean ? DType::i64 : x.dtype());
  kernels::with_element(x.dtype(), [&]<class T>() {
    kernels::sum_groups<T>(elements<kernels::Sum<T>>(y), elements<T>(rows), grouping.groups(),
                           divide);
  });
  if (Op op{name, x}) {
    op.record_formula(y, [=, x = op.input(x)](const Tensor& grad) {
      const Tensor each =
          divide == Divide::no ? grad : times(grad, shares(grouping.groups(), grad));
      x.add(grouping.spread(name, each));
    });
  }
  return y;
}

Tensor grouped_softmax(const char* name, const Tensor& x, const Grouping& grouping, Softmax kind) {
  check_floating(name, x);
  const Tensor rows = dense(x);
  Tensor y = empty_like(x);
  kernels::with_float(y.dtype(), [&]<class T>() {
    kernels::softmax_groups<T>(elements<T>(y), nullptr, elements<T>(rows), grouping.groups(), kind);
  });
  record_softmax(name, x, y, grouping, kind);
  return y;
}

Tensor grouped_logsumexp(const Tensor& x, const Grouping& grouping) {
  check_floating("logsumexp", x);
  const Tensor rows = dense(x);
  const Tensor p = empty_like(x);
  Tensor y = empty(grouping.reduced_shape(), x.dtype());
  kernels::with_float(y.dtype(), [&]<class T>() {
    kernels::softmax_groups<T>(elements<T>(p), elements<T>(y), elements<T>(rows), grouping.groups(),
                               Softmax::plain);
  });
  if (Op op{"logsumexp", x}) {
    op.record_formula(y, [x = Saved(op.input(x), p), grouping](const Tensor& grad) {
      // The softmax was saved in the place of x, whose own elements its derivative does not need.
      Tensor p = x.value().detach();
      record_softmax("logsumexp", x.value(), p, grouping, Softmax::plain);
      x.add(chain_rule(std::multiplies(), grouping.spread("logsumexp", grad), p));
    });
  }
  return y;
}

Extremes grouped_extremes(const char* name, const Tensor& x, const Grouping& grouping,
                          kernels::Extreme extreme) {
  check_numeric(name, x);
  const Tensor rows = dense(x);
  const kernels::Groups groups = grouping.groups();
  Extremes found{empty(grouping.reduced_shape(), x.dtype()),
                 empty(grouping.reduced_shape(), DType::i64)};
  Index* positions = elements<Index>(found.positions);
  kernels::with_number(x.dtype(), [&]<class T>() {
    kernels::find_extremes<T>(elements<T>(found.values), positions, elements<T>(rows), groups,
                              extreme);
  });
  if (Op op{name, x}) {
    op.record_formula(
        found.values, [=, x = op.input(x), winners = op.save(found.positions)](const Tensor& grad) {
          if (creates_graph())
            return x.add_rows(name, grad, winning_elements(winners.value(), grouping.groups()), 1);
          const Tensor terms = dense(grad);
          kernels::with_float(grad.dtype(), [&]<class T>() {
            kernels::add_at_positions<T>(elements<T>(x.destination()), elements<T>(terms),
                                         elements<Index>(winners.value()), grouping.groups());
          });
        });
  }
  return found;
}

}  // namespace heed::detail
