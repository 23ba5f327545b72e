// The softmax of contiguous rows, and the products on either side of it, on the calling thread.
#pragma once

#include "core/kernels/view.h"

namespace heed::kernels {

// A row's length is a multiple of this, so that there is no tail. Scores of -inf fill it out.
inline constexpr Index softmax_row_unit = 16;

// Each row = softmax(scale * row), for a positive scale. A row that is all -inf gives zeros.
template <class T>
void softmax_rows(Matrix<T> rows, T scale);

// Turns the gradient of that softmax's `result` into the gradient of its input.
template <class T>
void softmax_rows_backward(Matrix<T> grad, Matrix<const T> result, T scale);

// y[i] = rows[i] . x, for contiguous rows.
template <class T>
void dot_rows(T* y, Matrix<const T> rows, const T* x);

// y += sum(weights[i] * rows[i]), for contiguous rows.
template <class T>
void add_weighted_rows(T* y, Matrix<const T> rows, const T* weights);

// What a cross-entropy needs of a row of logits, which may have any length.
template <class T>
struct LogitTotals {
  T largest;
  T log_total;  // Of exp(logit - largest).
  T sum;        // Of logit - largest.

  // In two steps: a large logit would swallow the logarithm.
  double log_probability(T logit) const { return double{logit - largest} - log_total; }
};

template <class T>
LogitTotals<T> logit_totals(const T* logits, Index count);

// y = scale * softmax(logits) + offset
template <class T>
void scaled_softmax(T* y, const T* logits, Index count, LogitTotals<T> totals, T scale, T offset);

}  // namespace heed::kernels
