// Ops that rearrange elements. All but `clone`, `flip`, `cat`, `stack` and `pad` give views where
// they can. A view of a parameter passes its gradient on to it on any tape, even a later one.
#pragma once

#include <heed/core/tensor.h>

#include <limits>
#include <vector>

namespace heed {

/// One size may be -1, for whatever is left.
Tensor reshape(const Tensor& x, const Shape& shape);
/// Merges the axes from `first` to `last` into one.
Tensor flatten(const Tensor& x, Axis first = 0, Axis last = -1);
/// Axis i of the result is axis `order[i]` of `x`.
Tensor permute(const Tensor& x, const Axes& order);
Tensor transpose(const Tensor& x, Axis axis = -2, Axis other = -1);
/// Removes an axis, which must have size 1.
Tensor squeeze(const Tensor& x, Axis axis);
Tensor unsqueeze(const Tensor& x, Axis axis);
/// Broadcasts to `shape`, in which -1 keeps a size.
Tensor expand(const Tensor& x, const Shape& shape);
/// `x` itself, or a copy if its elements are not in row-major order.
Tensor contiguous(const Tensor& x);

inline constexpr Index to_end = std::numeric_limits<Index>::max();

/// Python's `start:stop:step` along one axis: negative bounds count from the end, and bounds past
/// an end stop there. `step` is positive.
Tensor slice(const Tensor& x, Axis axis, Index start, Index stop = to_end, Index step = 1);
Tensor slice(const Tensor& x, Axis axis, Index start, detail::NoBound, Index step = 1) = delete;
/// One position along an axis, which goes away.
Tensor select(const Tensor& x, Axis axis, WholeNumber position);
/// Pieces of `size`, of which the last may be smaller.
std::vector<Tensor> split(const Tensor& x, Index size, Axis axis = 0);
std::vector<Tensor> split(const Tensor& x, const std::vector<Index>& sizes, Axis axis = 0);
/// At most `count` pieces, all but the last of the size ceil(x.size(axis) / count).
std::vector<Tensor> chunk(const Tensor& x, WholeNumber count, Axis axis = 0);
/// Each position along an axis: the inverse of `stack`.
std::vector<Tensor> unbind(const Tensor& x, Axis axis = 0);
/// Every `step`-th window of `size` along `axis`. The window becomes a new last axis.
Tensor unfold(const Tensor& x, Axis axis, Index size, Index step = 1);

/// A copy with its own elements.
Tensor clone(const Tensor& x);
Tensor flip(const Tensor& x, const Axes& axes);
Tensor cat(const std::vector<Tensor>& parts, Axis axis = 0);
Tensor stack(const std::vector<Tensor>& parts, Axis axis = 0);
Tensor pad(const Tensor& x, Axis axis, WholeNumber before, WholeNumber after, double value = 0);

}  // namespace heed
