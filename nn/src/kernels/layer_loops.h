// The vector loops of the fused feed-forward networks, attention pooling, and batch and group
// normalisation. Arrays are contiguous, and each runs on the calling thread.
#pragma once

#include "core/kernels/view.h"

namespace heed::kernels {

// y = 0 where x <= 0: a ReLU, or its derivative. NaN is kept.
template <class T>
void keep_where_positive(T* y, const T* x, Index count);

// y = silu(gate) * value
template <class T>
void swiglu(T* y, const T* gate, const T* value, Index count);

// Where `grad` is 0, so are both results.
template <class T>
void swiglu_backward(T* d_gate, T* d_value, const T* grad, const T* gate, const T* value,
                     Index count);

// u . tanh(x)
template <class T>
T tanh_dot(const T* x, const T* u, Index count);

// Sets dx and adds to du, for the gradient `grad` of tanh_dot(x, u).
template <class T>
void tanh_dot_backward(T* dx, T* du, const T* x, const T* u, T grad, Index count);

// Down each column, adds u to `sums` and u * (x - centre) to `products`, where u is `grad`, which
// is laid out like x, or x - centre if that is null.
template <class T>
void add_channel_sums(T* sums, T* products, Matrix<const T> x, const T* centre, const T* grad);

// One value for each column.
template <class T>
struct ChannelMap {
  const T *centre, *scale, *shift, *grad_scale;
};

// y = (x - centre) * scale + shift, plus grad * grad_scale unless `grad` is null.
template <class T>
void map_channels(T* y, Matrix<const T> x, const T* grad, ChannelMap<T> map);

}  // namespace heed::kernels
