#pragma once

#include "core/internal/element_source.h"
#include "core/internal/safetensors_file.h"

namespace heed::detail {

// A weight [rows, width] as whole numbers with a scale for each row, in the layout of the integer
// products (nn/src/kernels/int8_products.h).
class Int8Matrix final : public QuantizedSource {
 public:
  // Whether a weight is large enough to gain from integer products.
  static bool suits(const Shape& shape);
  // The shape of its steps.
  static Shape blocked(Index rows, Index width);

  Int8Matrix(Index width, ByteTensor steps, std::vector<float> scales);
  // Rounds a contiguous f32 tensor. The scale of a row that is not finite is NaN.
  explicit Int8Matrix(const Tensor& weight);

  Index width() const { return width_; }
  // An error if they lie in a file that has changed.
  const ByteTensor& steps() const {
    if (steps_.file) steps_.file->check_unchanged();
    return steps_;
  }
  std::span<const float> scales() const { return std::span(scales_).first(rows_); }

  void read(Index first, Index count, float* to) const override;
  bool multiply(kernels::Matrix<float> y, kernels::Matrix<const float> x, Index first,
                const float* bias) const override;

 private:
  Index row_start(Index row) const;
  const std::int32_t* sums() const;
  void multiply_groups(kernels::Matrix<float> y, kernels::Matrix<const float> x, Index top,
                       const float* bias) const;

  Index rows_, width_;
  ByteTensor steps_;
  std::vector<float> scales_;  // Padded to whole groups.
  // Made by the first product, so that a table that is only looked up stays on disk.
  mutable std::vector<std::int32_t> sums_;
  mutable std::atomic<bool> has_sums_ = false;
};

}  // namespace heed::detail
