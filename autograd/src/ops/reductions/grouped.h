// Reductions over groups of rows, with their derivatives: what an axis of a tensor and the
// sequences of a batch have in common. Each reads `x` in row-major order.
#pragma once

#include <heed/core/sequences.h>

#include "core/kernels/groups.h"

namespace heed::detail {

class Grouping {
 public:
  // Axes [first, last) of `shape` are reduced.
  Grouping(const Shape& shape, int first, int last, const Shape& reduced_shape);
  // The tokens of each sequence are, in values of `shape`.
  Grouping(const Sequences& sequences, const Shape& shape);

  kernels::Groups groups() const;
  const Shape& reduced_shape() const { return reduced_shape_; }
  // Each group's row of `x` at all of its rows. Along axes, that is a view.
  Tensor spread(const char* name, const Tensor& x) const;

 private:
  kernels::Groups groups_;
  std::vector<Index> offsets_;
  Shape full_shape_, reduced_shape_, kept_shape_;
};

Tensor grouped_sum(const char* name, const Tensor& x, const Grouping& grouping,
                   kernels::Divide divide);
Tensor grouped_softmax(const char* name, const Tensor& x, const Grouping& grouping,
                       kernels::Softmax kind);
Tensor grouped_logsumexp(const Tensor& x, const Grouping& grouping);

struct Extremes {
  Tensor values;
  Tensor positions;  // Within each group.
};

Extremes grouped_extremes(const char* name, const Tensor& x, const Grouping& grouping,
                          kernels::Extreme extreme);

}  // namespace heed::detail
