// Deferred tensors: f32 elements that stay in another form, in a file or as int8, until something
// reads or writes them. Their storage has its address, but takes no memory until then.
#pragma once

#include "core/internal/tensor_access.h"

namespace heed::detail {

// It never changes, and any number of threads may use it at once.
class ElementSource {
 public:
  virtual ~ElementSource() = default;
  virtual void read(Index first, Index count, float* to) const = 0;
};

// A matrix that look-ups and products use as it is, whether or not its floats have been made.
class QuantizedSource : public ElementSource {
 public:
  // y = x W^T + bias, where W is the y.columns rows from element `first`. Rows are contiguous.
  // Returns false, having done nothing, unless those are whole rows of this matrix.
  virtual bool multiply(kernels::Matrix<float> y, kernels::Matrix<const float> x, Index first,
                        const float* bias) const = 0;
};

Tensor deferred(const Shape& shape, std::shared_ptr<const ElementSource> source);

// Null for most tensors.
inline const QuantizedSource* quantized_source(const Tensor& x) {
  const ElementSource* const source = storage(x).source().get();
  return !source || storage(x).is_exposed() ? nullptr
                                            : dynamic_cast<const QuantizedSource*>(source);
}

// A contiguous constant copy. That of a deferred tensor is deferred too, but never quantised.
Tensor deferred_copy(const Tensor& x);

// Some elements of a contiguous f32 tensor, which stays deferred if it is.
void read_elements(const Tensor& x, Index first, Index count, float* to);

// Ends the tensors' dependence on their sources, unless those are quantised. It counts as a write.
void read_deferred(const NamedTensors& tensors);

}  // namespace heed::detail
