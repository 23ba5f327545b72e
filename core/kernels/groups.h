// Reductions down runs of rows. A run is one sequence of a batch, or one axis of a dense tensor,
// so both kinds of op share these kernels. Arrays are contiguous.
#pragma once

#include <heed/core/dtype.h>

namespace heed::kernels {

struct Groups {
  Index count = 0;
  Index width = 1;                 // Columns, each reduced on its own.
  Index length = 0;                // Rows in every group, unless there are offsets.
  const Index* offsets = nullptr;  // [count + 1]

  Index first(Index group) const { return offsets != nullptr ? offsets[group] : group * length; }
  Index size(Index group) const { return first(group + 1) - first(group); }
  Index rows() const { return first(count); }
};

enum class Divide { no, by_size };

// y [count, width] from x [rows, width], summed in double precision. An empty group gives zeros.
// Integers wrap around, and booleans are counted.
template <class T>
using Sum = std::conditional_t<std::same_as<T, bool>, Index, T>;
template <class T>
void sum_groups(Sum<T>* y, const T* x, const Groups& groups, Divide divide);

// y [rows, width]: the running totals of each group's columns, from its top or its bottom.
template <class T>
void accumulate_groups(T* y, const T* x, const Groups& groups, bool upwards);

enum class Extreme { largest, smallest };

// y and positions are [count, width]. NaN wins, and so does the first of equals. An empty group
// gives 0 at position -1.
template <class T>
void find_extremes(T* y, Index* positions, const T* x, const Groups& groups, Extreme extreme);

// Its derivative: adds each y to the element of x that it came from.
template <class T>
void add_at_positions(T* x, const T* y, const Index* positions, const Groups& groups);

enum class Softmax { plain, log };

// y [rows, width]; and, unless null, each group's logsumexp [count, width].
template <class T>
void softmax_groups(T* y, T* logsumexp, const T* x, const Groups& groups, Softmax kind);

// The gradient of its x, from its result y and the gradient of that.
template <class T>
void softmax_groups_backward(T* dx, const T* grad, const T* y, const Groups& groups, Softmax kind);

}  // namespace heed::kernels
