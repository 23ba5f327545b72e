#include <heed/autograd/detail/divisor_tracker.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <algorithm>

#include "autograd/internal/op.h"
#include "autograd/src/leaf_views.h"
#include "core/kernels/elementwise.h"

namespace heed {
using namespace detail;

namespace {

// Records a result that is meant as a view, and whose gradient is the input's own, in another shape
// or broadcast.
Tensor same_elements(const char* name, const Tensor& x, Tensor y) {
  y = record_linear(name, x, std::move(y), std::identity());
  track_view_or_copy(x, y);
  return y;
}

// `part` picks a view out of anything shaped like `x`. The gradient is added to the same view of
// the input's gradient, so that taking many parts costs no more than taking the whole.
template <class Part>
Tensor part_of(const char* name, const Tensor& x, Part part) {
  Tensor y = part(x);
  if (Op op{name, x}) {
    op.record_formula(y, [name, x = op.input(x), part](const Tensor& grad) {
      x.add_part(
          grad,
          [part](const Tensor& to, const Tensor& g) { kernels::add_to(view(part(to)), view(g)); },
          [name, part](const Tensor& whole) { return part_of(name, whole, part); });
    });
  }
  track_view(x, y);
  return y;
}

Tensor stepped(const Tensor& x, int axis, Index first, Index count, Index step) {
  const Index stride = strides(x)[axis];
  return strided(x, x.shape().with(axis, count),
                 strides(x).with(axis, count > 1 ? stride * step : 0), first * stride);
}

Shape with_inferred_size(const Tensor& x, const Shape& wanted) {
  Shape shape = wanted;
  const auto unknown = static_cast<int>(std::find(shape.begin(), shape.end(), -1) - shape.begin());
  if (unknown < shape.rank()) shape[unknown] = 1;
  bool valid = std::all_of(shape.begin(), shape.end(), [](Index size) { return size >= 0; });
  if (valid) check_sizes("reshape", shape);
  if (valid && unknown < shape.rank()) {
    valid = shape.numel() > 0;
    if (valid) shape[unknown] = x.numel() / shape.numel();
  }
  if (!valid || shape.numel() != x.numel()) {
    throw Error("reshape: cannot turn the shape {} into {}", x.shape(), wanted);
  }
  return shape;
}

void check_joinable(const char* op, const std::vector<Tensor>& parts) {
  if (parts.empty()) throw Error("{}: there are no tensors to join", op);
  for (const Tensor& part : parts) check_same_dtype(op, parts[0], part);
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  check_defined("reshape", x);
  return same_elements("reshape", x, reshaped(x, with_inferred_size(x, shape)));
}

Tensor flatten(const Tensor& x, Axis from, Axis to) {
  check_defined("flatten", x);
  if (x.rank() == 0) return flatten(unsqueeze(x, 0), from, to);
  const int first = checked_axis("flatten", x, from), last = checked_axis("flatten", x, to);
  if (first > last)
    throw Error("flatten: axis {} of {} comes after axis {}", first, x.shape(), last);
  Shape shape = x.shape().with(first, extent(x.shape(), first, last + 1));
  for (int axis = last; axis > first; --axis) shape = shape.without(axis);
  return reshape(x, shape);
}

Tensor squeeze(const Tensor& x, Axis along) {
  const int axis = checked_axis("squeeze", x, along);
  if (x.size(axis) != 1) throw Error("squeeze: axis {} of {} is not of size 1", axis, x.shape());
  return same_elements("squeeze", x, selected(x, axis, 0));
}

Tensor unsqueeze(const Tensor& x, Axis along) {
  const int axis = checked_axis("unsqueeze", x, along, 1);
  return same_elements(
      "unsqueeze", x,
      strided(x, x.shape().with_inserted(axis, 1), strides(x).with_inserted(axis, 1)));
}

Tensor expand(const Tensor& x, const Shape& shape) {
  check_defined("expand", x);
  Shape target = shape;
  bool fits = shape.rank() >= x.rank();
  for (int axis = -1; fits && axis >= -x.rank(); --axis) {
    if (target[axis] == -1) target[axis] = x.size(axis);
    fits = x.size(axis) == 1 || x.size(axis) == target[axis];
  }
  if (!fits) throw Error("expand: the shape {} does not broadcast to {}", x.shape(), shape);
  check_sizes("expand", target);
  return same_elements("expand", x, expanded(x, target));
}

Tensor clone(const Tensor& x) {
  check_defined("clone", x);
  return record_linear("clone", x, copied(x), std::identity());
}

Tensor contiguous(const Tensor& x) {
  check_defined("contiguous", x);
  return x.is_contiguous() ? x : same_elements("contiguous", x, copied(x));
}

Tensor permute(const Tensor& x, const Axes& order) {
  check_defined("permute", x);
  Shape shape, steps;
  Axes inverse(std::vector<int>(x.rank(), -1));
  for (const Index given : order) {
    const int axis = checked_axis("permute", x, given);
    inverse[axis] = shape.rank();
    shape.push_back(x.size(axis));
    steps.push_back(strides(x)[axis]);
  }
  if (order.rank() != x.rank() || std::count(inverse.begin(), inverse.end(), -1) > 0) {
    throw Error("permute: {} is not an order of the axes of {}", order, x.shape());
  }
  Tensor y = record_linear("permute", x, strided(x, shape, steps),
                           [=](const Tensor& grad) { return permute(grad, inverse); });
  track_view(x, y);
  return y;
}

Tensor transpose(const Tensor& x, Axis along, Axis with) {
  const int axis = checked_axis("transpose", x, along);
  const int other = checked_axis("transpose", x, with);
  Tensor y = record_linear("transpose", x, transposed(x, axis, other),
                           [=](const Tensor& grad) { return transpose(grad, axis, other); });
  track_view(x, y);
  return y;
}

Tensor slice(const Tensor& x, Axis along, Index start, Index stop, Index step) {
  const int axis = checked_axis("slice", x, along);
  check_positive("slice", "the step", step);
  const Index size = x.size(axis);
  const auto bound = [&](Index at) { return std::clamp<Index>(at < 0 ? at + size : at, 0, size); };
  const Index first = bound(start);
  const Index count = bound(stop) > first ? (bound(stop) - first - 1) / step + 1 : 0;
  return part_of("slice", x,
                 [=](const Tensor& whole) { return stepped(whole, axis, first, count, step); });
}

Tensor select(const Tensor& x, Axis along, WholeNumber which) {
  const int axis = checked_axis("select", x, along);
  const Index position = checked_position("select", x, axis, which);
  return part_of("select", x, [=](const Tensor& whole) { return selected(whole, axis, position); });
}

std::vector<Tensor> split(const Tensor& x, const std::vector<Index>& sizes, Axis along) {
  const int axis = checked_axis("split", x, along);
  std::vector<Tensor> pieces;
  Index first = 0;
  for (const Index size : sizes) {
    if (size < 0 || size > x.size(axis) - first) {
      throw Error("split: piece {}, of size {}, does not fit axis {} of {}", pieces.size(), size,
                  axis, x.shape());
    }
    pieces.push_back(slice(x, axis, first, first + size));
    first += size;
  }
  if (first != x.size(axis)) {
    throw Error("split: the sizes add up to {}, short of axis {} of {}", first, axis, x.shape());
  }
  return pieces;
}

std::vector<Tensor> split(const Tensor& x, Index size, Axis axis) {
  check_positive("split", "the size", size);
  const Index total = x.size(checked_axis("split", x, axis));
  std::vector<Index> sizes(total / size, size);
  if (total % size != 0) sizes.push_back(total % size);
  return split(x, sizes, axis);
}

std::vector<Tensor> chunk(const Tensor& x, WholeNumber count, Axis axis) {
  check_positive("chunk", "the number of pieces", count);
  const Index total = x.size(checked_axis("chunk", x, axis));
  return total == 0 ? std::vector(Index{count}, x) : split(x, (total - 1) / count + 1, axis);
}

std::vector<Tensor> unbind(const Tensor& x, Axis axis) {
  std::vector<Tensor> pieces(x.size(checked_axis("unbind", x, axis)));
  for (Index i = 0; i < std::ssize(pieces); ++i) pieces[i] = select(x, axis, i);
  return pieces;
}

Tensor unfold(const Tensor& x, Axis along, Index size, Index step) {
  const int axis = checked_axis("unfold", x, along);
  check_positive("unfold", "the size", size);
  check_positive("unfold", "the step", step);
  if (size > x.size(axis)) {
    throw Error("unfold: a window of {} does not fit axis {} of {}", size, axis, x.shape());
  }
  const Index windows = (x.size(axis) - size) / step + 1;
  const Tensor starts = stepped(x, axis, 0, windows, step);
  const Index stride = strides(x)[axis];
  Tensor y =
      strided(x, starts.shape().with_inserted(-1, size), strides(starts).with_inserted(-1, stride));
  if (Op op{"unfold", x}) {
    op.record_formula(y, [=, x = op.input(x)](const Tensor& grad) {
      const auto scatter = [=](const Tensor& to, const Tensor& g) {
        // Windows overlap, but their k-th elements never do.
        for (Index k = 0; k < size; ++k) {
          kernels::add_to(view(stepped(to, axis, k, windows, step)),
                          view(selected(g, g.rank() - 1, k)));
        }
      };
      x.add_part(grad, scatter,
                 [=](const Tensor& whole) { return unfold(whole, axis, size, step); });
    });
  }
  track_view(x, y);
  return y;
}

Tensor flip(const Tensor& x, const Axes& axes) {
  check_defined("flip", x);
  Tensor mirrored = x.detach();
  for (const Index given : axes) {
    const int axis = checked_axis("flip", x, given);
    mirrored = stepped(mirrored, axis, x.size(axis) - 1, x.size(axis), -1);
  }
  return record_linear("flip", x, copied(mirrored),
                       [=](const Tensor& grad) { return flip(grad, axes); });
}

Tensor cat(const std::vector<Tensor>& parts, Axis along) {
  check_joinable("cat", parts);
  const int axis = checked_axis("cat", parts[0], along);
  const Shape& like = parts[0].shape();
  std::vector<Index> starts{0};
  Op op("cat");
  for (const Tensor& part : parts) {
    if (part.rank() != like.rank() || part.shape().with(axis, like[axis]) != like) {
      throw Error("cat: cannot join {} and {} along axis {}", like, part.shape(), axis);
    }
    starts.push_back(starts.back() + part.size(axis));
    op.consider(part);
  }
  Tensor y = empty(like.with(axis, starts.back()), parts[0].dtype());
  for (std::size_t i = 0; i < parts.size(); ++i)
    kernels::copy(view(narrowed(y, axis, starts[i], parts[i].size(axis))), view(parts[i]));
  if (op) {
    std::vector<Input> inputs(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) inputs[i] = op.input(parts[i]);
    op.record_formula(
        y, [inputs = std::move(inputs), starts = std::move(starts), axis](const Tensor& grad) {
          for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (inputs[i].wanted()) inputs[i].add(slice(grad, axis, starts[i], starts[i + 1]));
          }
        });
  }
  if (auto* divisors = DivisorTracker::active()) divisors->on_join(parts, y);
  return y;
}

Tensor stack(const std::vector<Tensor>& parts, Axis along) {
  check_joinable("stack", parts);
  const int axis = checked_axis("stack", parts[0], along, 1);
  std::vector<Tensor> layers;
  for (const Tensor& part : parts) {
    check_shape("stack", "every tensor", part, parts[0].shape());
    layers.push_back(unsqueeze(part, axis));
  }
  return cat(layers, axis);
}

Tensor pad(const Tensor& x, Axis along, WholeNumber before, WholeNumber after, double value) {
  const int axis = checked_axis("pad", x, along);
  if (before < 0 || after < 0) {
    throw Error("pad: the amounts {} and {} must not be negative; slice crops", Index{before},
                Index{after});
  }
  check_representable("pad", value, x.dtype());
  const auto margin = [&](Index size) {
    return full(x.shape().with(axis, size), value, x.dtype());
  };
  return cat({margin(before), x, margin(after)}, axis);
}

}  // namespace heed
