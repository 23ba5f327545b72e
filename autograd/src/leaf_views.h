// A view of a leaf shares its elements for good, and so belongs to the leaf rather than to a tape:
// whichever tape it is used on, its gradient reaches the leaf.
#pragma once

#include <heed/core/tensor.h>

namespace heed::detail {

// The leaf that `x` is, or is a view of; else null.
const Tensor* viewed_leaf(const Tensor& x);

// Call after recording `result`. It does nothing unless `source` is a leaf, or a view of one, whose
// elements `result` shares.
void track_view(const Tensor& source, Tensor& result);

// For an op that gives a view where it can, and otherwise a copy.
void track_view_or_copy(const Tensor& source, Tensor& result);

// Puts a view of a leaf on the innermost tape, unless it is there.
void enter_view(const char* op, const Tensor& view);

}  // namespace heed::detail
