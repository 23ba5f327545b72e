// 2-D convolution of contiguous channels-last images, and its two derivatives. Each is a matrix
// product whose left operand is read in place from the images, so nothing is unfolded.
#pragma once

#include "core/kernels/view.h"

namespace heed::kernels {

struct ConvolutionAxis {
  Index input, output, size, stride, dilation, before;

  // What a tap of output i reads. Outside the input, that is a zero.
  Index position(Index i, Index tap) const { return i * stride + tap * dilation - before; }
  // From the first tap to the last.
  Index reach() const { return (size - 1) * dilation; }
};

struct Convolution {
  Index batch, in, out, groups;
  ConvolutionAxis down, across;

  Index taps() const { return down.size * across.size; }
  Shape input_shape() const { return {batch, down.input, across.input, in}; }
  Shape output_shape() const { return {batch, down.output, across.output, out}; }
  Shape weight_shape() const { return {out, in / groups, down.size, across.size}; }
};

// `filters` is [in / groups, taps, out], and `bias` [out] or null.
template <class T>
void convolve(const Convolution& c, T* y, const T* x, const T* filters, const T* bias);

// The input's gradient. `filters` is [out / groups, taps, in], and `bias` [in] or null.
template <class T>
void convolve_transposed(const Convolution& c, T* x, const T* y, const T* filters, const T* bias);

// The weight's gradient.
template <class T>
void correlate(const Convolution& c, T* weight, const T* x, const T* y);

}  // namespace heed::kernels
