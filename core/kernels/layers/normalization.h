// Layer or RMS normalisation of one contiguous row, on the calling thread.
#pragma once

#include <heed/core/dtype.h>

namespace heed::kernels {

enum class RowNorm { layer, rms };

template <class T>
struct RowMoments {
  T mean;   // Taken to be 0 for RMS.
  T scale;  // 1 / sqrt(variance + eps)
};

template <class T>
RowMoments<T> normalize_row(RowNorm kind, T* y, const T* x, const T* weight, const T* bias,
                            Index width, T eps);

// Sets dx, and adds to d_weight and d_bias.
template <class T>
void normalize_row_backward(RowNorm kind, T* dx, T* d_weight, T* d_bias, const T* grad, const T* x,
                            const T* weight, Index width, RowMoments<T> moments);

}  // namespace heed::kernels
