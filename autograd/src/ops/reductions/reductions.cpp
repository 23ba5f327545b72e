#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/divisor_tracker.h>
#include <heed/autograd/math.h>
#include <heed/autograd/norms.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <algorithm>
#include <numeric>

#include "autograd/internal/op.h"
#include "autograd/src/ops/reductions/grouped.h"

namespace heed {
using namespace detail;
using kernels::Divide;
using kernels::Extreme;

namespace {

// A tensor arranged so that the axes to reduce are neighbours.
struct Reducible {
  Tensor x;
  Grouping grouping;
};

Reducible arrange(const char* op, const Tensor& x, const Axes& axes, bool keepdim) {
  const auto reduced = check_axes(op, x, axes);
  Shape result;
  int last = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) last = axis + 1;
    if (keepdim || !reduced[axis]) result.push_back(reduced[axis] ? 1 : x.size(axis));
  }
  // They gather at the last of them, so that the rows after it stay whole.
  Axes order;
  for (const bool is_reduced : {false, true}) {
    for (int axis = 0; axis < last; ++axis) {
      if (reduced[axis] == is_reduced) order.push_back(axis);
    }
  }
  for (int axis = last; axis < x.rank(); ++axis) order.push_back(axis);
  const Tensor moved = std::is_sorted(order.begin(), order.end()) ? x : permute(x, order);
  return {moved, {moved.shape(), last - axes.rank(), last, result}};
}

Reducible arrange_nonempty(const char* op, const Tensor& x, const Axes& axes, bool keepdim) {
  Reducible reducible = arrange(op, x, axes, keepdim);
  if (reducible.grouping.groups().length == 0) {
    throw Error("{}: there are no elements along the axes {} of {}", op, axes, x.shape());
  }
  return reducible;
}

Extremes extremes(const char* op, const Tensor& x, const Axes& axes, bool keepdim,
                  Extreme extreme) {
  const Reducible r = arrange_nonempty(op, x, axes, keepdim);
  return grouped_extremes(op, r.x, r.grouping, extreme);
}

// `x` less its mean, and what the sum of its squares is to be divided by.
std::pair<Tensor, Index> deviations(const char* op, const Tensor& x, const Axes& axes,
                                    int correction) {
  check_floating(op, x);
  const Index count = arrange_nonempty(op, x.detach(), axes, false).grouping.groups().length;
  if (count <= correction) {
    throw Error("{}: the axes {} of {} have too few elements for a correction of {}", op, axes,
                x.shape(), correction);
  }
  return {x - mean(x, axes, {.keepdim = true}), count - correction};
}

// Scattered axes are not copied together. The innermost of them are first summed where they lie.
Tensor summed(const char* op, const Tensor& x, const Axes& axes, bool keepdim, Divide divide) {
  Reducible r = (divide == Divide::no ? arrange : arrange_nonempty)(op, x, axes, keepdim);
  if (!r.x.is_contiguous()) {
    std::vector<int> order(x.rank()), back(x.rank()), run;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int axis) { return strides(x)[axis]; });
    const auto reduced = check_axes(op, x, axes);
    for (int i = x.rank() - 1; i >= 0; --i) {
      back[order[i]] = i;
      if (reduced[order[i]] && (run.empty() || run.back() == i + 1)) run.push_back(i);
    }
    r = arrange(op, permute(x, order), run, true);
    r = arrange(op, permute(grouped_sum(op, r.x, r.grouping, divide), back), axes, keepdim);
  }
  return grouped_sum(op, r.x, r.grouping, divide);
}

// How many of the elements along `axes` have the truth value `wanted`.
Tensor count_of(const char* op, const Tensor& x, const Axes& axes, bool keepdim, bool wanted) {
  check_defined(op, x);
  const Tensor flags = cast(x.detach(), DType::boolean);
  return summed(op, wanted ? flags : logical_not(flags), axes, keepdim, Divide::no);
}

Tensor running_sum(const Tensor& x, const kernels::Groups& groups, bool upwards) {
  const Tensor terms = x.dtype() == DType::boolean ? copied(x, DType::i64) : dense(x);
  Tensor y = empty_like(terms);
  kernels::with_number(y.dtype(), [&]<class T>() {
    kernels::accumulate_groups(elements<T>(y), elements<T>(terms), groups, upwards);
  });
  return record_linear("cumsum", x, std::move(y),
                       [=](const Tensor& grad) { return running_sum(grad, groups, !upwards); });
}

Tensor as_numbers(const Tensor& x) { return x.dtype() == DType::boolean ? cast(x, DType::i64) : x; }

}  // namespace

Axes detail::all_axes(const Tensor& x) {
  Axes axes;
  for (int axis = 0; axis < x.rank(); ++axis) axes.push_back(axis);
  return axes;
}

Tensor sum(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  Tensor y = summed("sum", x, axes, options.keepdim, Divide::no);
  if (auto* divisors = DivisorTracker::active()) divisors->on_sum(x, y);
  return y;
}

Tensor mean(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  if (!is_floating(x.dtype())) throw Error("mean: needs f32 or f64, not {}; cast first", x.dtype());
  Tensor y = summed("mean", x, axes, options.keepdim, Divide::by_size);
  if (auto* divisors = DivisorTracker::active()) divisors->on_mean(x, y);
  return y;
}

Tensor logsumexp(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  const Reducible r = arrange("logsumexp", x, axes, options.keepdim);
  return grouped_logsumexp(r.x, r.grouping);
}

// By halves, so that no derivative divides by an element, which may be 0.
Tensor prod(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  const Reducible r = arrange("prod", x, axes, options.keepdim);
  const kernels::Groups groups = r.grouping.groups();
  const Tensor lines = reshape(as_numbers(r.x), {groups.count, groups.length, groups.width});
  Tensor y = clone(transpose(lines, 0, 1));
  while (y.size(0) != 1) {
    const Index half = std::max<Index>(1, (y.size(0) + 1) / 2);
    if (y.size(0) < 2 * half) y = pad(y, 0, 0, 2 * half - y.size(0), 1);
    y = slice(y, 0, 0, half) * slice(y, 0, half);
  }
  return reshape(y, r.grouping.reduced_shape());
}

Tensor any(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return count_of("any", x, axes, options.keepdim, true) > 0;
}

Tensor all(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return eq(count_of("all", x, axes, options.keepdim, false), 0);
}

Tensor var(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  const auto [centred, divisor] = deviations("var", x, axes, options.correction);
  return sum(centred * centred, axes, {.keepdim = options.keepdim}) / divisor;
}

Tensor stddev(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  const auto [centred, divisor] = deviations("stddev", x, axes, options.correction);
  return norm(centred, axes, {.keepdim = options.keepdim}) / std::sqrt(divisor);
}

Tensor max(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return extremes("max", x, axes, options.keepdim, Extreme::largest).values;
}

Tensor min(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return extremes("min", x, axes, options.keepdim, Extreme::smallest).values;
}

Tensor argmax(const Tensor& x, Axis axis, const ReduceOptions& options) {
  return extremes("argmax", x.detach(), Index{axis}, options.keepdim, Extreme::largest).positions;
}

Tensor argmin(const Tensor& x, Axis axis, const ReduceOptions& options) {
  return extremes("argmin", x.detach(), Index{axis}, options.keepdim, Extreme::smallest).positions;
}

Tensor sum(const Tensor& x) { return sum(x, all_axes(x)); }
Tensor mean(const Tensor& x) { return mean(x, all_axes(x)); }
Tensor prod(const Tensor& x) { return prod(x, all_axes(x)); }
Tensor logsumexp(const Tensor& x) { return logsumexp(x, all_axes(x)); }
Tensor any(const Tensor& x) { return any(x, all_axes(x)); }
Tensor all(const Tensor& x) { return all(x, all_axes(x)); }
Tensor var(const Tensor& x) { return var(x, all_axes(x)); }
Tensor stddev(const Tensor& x) { return stddev(x, all_axes(x)); }
Tensor max(const Tensor& x) { return max(x, all_axes(x)); }
Tensor min(const Tensor& x) { return min(x, all_axes(x)); }

Tensor argmax(const Tensor& x) { return argmax(flatten(x.detach()), 0); }

Tensor argmin(const Tensor& x) { return argmin(flatten(x.detach()), 0); }

Tensor softmax(const Tensor& x, Axis axis) {
  return grouped_softmax("softmax", x, arrange("softmax", x, Index{axis}, true).grouping,
                         kernels::Softmax::plain);
}

Tensor log_softmax(const Tensor& x, Axis axis) {
  return grouped_softmax("log_softmax", x, arrange("log_softmax", x, Index{axis}, true).grouping,
                         kernels::Softmax::log);
}

Tensor cumsum(const Tensor& x, Axis axis) {
  return running_sum(x, arrange("cumsum", x, Index{axis}, true).grouping.groups(), false);
}

// Each round doubles the number of factors in every product (Hillis and Steele 1986).
Tensor cumprod(const Tensor& x, Axis along) {
  const int axis = checked_axis("cumprod", x, along);
  Tensor y = clone(as_numbers(x));
  for (Index reach = 1; reach < x.size(axis); reach *= 2)
    y = y * pad(slice(y, axis, 0, -reach), axis, reach, 0, 1);
  return y;
}

Tensor detail::sum_to(const Tensor& grad, const Shape& shape) {
  const auto in_shape = [&](const Tensor& x) {
    return TensorAccess::slot(x).tracker ? reshape(x, shape) : reshaped(x, shape);
  };
  if (grad.numel() == shape.numel()) return in_shape(grad);
  Axes broadcast;
  for (int axis = -grad.rank(); axis < 0; ++axis) {
    if (-axis > shape.rank() || shape[axis] == 1) broadcast.push_back(axis);
  }
  return in_shape(sum(grad, broadcast));
}

}  // namespace heed
