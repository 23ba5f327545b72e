#include "autograd/src/grouped.h"

#include "autograd/src/mapping.h"
#include "autograd/src/op.h"

namespace heed::detail {
using kernels::Divide;
using kernels::Softmax;

namespace {

// Each group's total, at every one of its rows.
Tensor totals_everywhere(const Tensor& x, const Grouping& grouping) {
  return grouped_spread("sum", grouped_sum("sum", x, grouping, Divide::no), grouping, Divide::no);
}

}  // namespace

Grouping::Grouping(const Shape& shape, int first, int last, const Shape& reduced_shape)
    : groups_{extent(shape, 0, first), extent(shape, last, shape.rank()),
              extent(shape, first, last)},
      full_shape_(shape),
      reduced_shape_(reduced_shape) {}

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

Tensor grouped_sum(const char* name, const Tensor& x, const Grouping& grouping, Divide divide) {
  const Tensor rows = x.dtype() == DType::boolean ? copied(x, DType::i64) : dense(x);
  Tensor y = empty(grouping.reduced_shape(), rows.dtype());
  kernels::with_number(y.dtype(), [&]<class T>() {
    kernels::sum_groups<T>(elements<T>(y), elements<T>(rows), grouping.groups(), divide);
  });
  if (Op op{name, x}) {
    op.record(y, [=, x = op.input(x)](const Tensor& grad) {
      x.add(grouped_spread(name, grad, grouping, divide));
    });
  }
  return y;
}

Tensor grouped_spread(const char* name, const Tensor& x, const Grouping& grouping, Divide divide) {
  const Tensor rows = dense(x);
  Tensor y = empty(grouping.full_shape(), x.dtype());
  kernels::with_float(y.dtype(), [&]<class T>() {
    kernels::spread_groups<T>(elements<T>(y), elements<T>(rows), grouping.groups(), divide);
  });
  if (Op op{name, x}) {
    op.record(y, [=, x = op.input(x)](const Tensor& grad) {
      x.add(grouped_sum(name, grad, grouping, divide));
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
  if (Op op{name, x}) {
    op.record(y, [x = op.input(x), y = op.save(y), grouping, kind](const Tensor& grad) {
      // Both are u - p * sum(u), where u is the gradient of log p.
      const bool is_log = kind == Softmax::log;
      const Tensor p = is_log ? map_function(kernels::Function::exp, y.value()) : y.value();
      const Tensor u = is_log ? grad : map_gradient(std::multiplies(), grad, p);
      const auto slope = [](auto u, auto p, auto total) {
        return u - (total == 0 ? 0 : p * total);
      };
      x.add(map_floats(slope, u, p, totals_everywhere(u, grouping)));
    });
  }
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
    op.record(y, [x = op.input(x), p, grouping](const Tensor& grad) {
      x.add(map_gradient(std::multiplies(), grouped_spread("logsumexp", grad, grouping, Divide::no),
                         p));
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
    op.record(found.values,
              [x = op.input(x), winners = op.save(found.positions), grouping](const Tensor& grad) {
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
