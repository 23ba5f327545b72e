// Cache blocking, for many tokens through a small weight. Whole-matrix passes would wait for main
// memory, so each block of up to 192 rows gets all its work at once, while it is in the cache.
#pragma once

#include <heed/core/creation.h>

#include <bit>

#include "autograd/internal/products.h"
#include "core/kernels/parallel.h"
#include "core/kernels/softmax.h"

namespace heed::detail {

struct RowBlock {
  Index chunk;  // A run of blocks on one thread, with a partial sum of each gradient.
  Index top, rows;
  bool starts_chunk;
  Index next_rows;  // Of the chunk's next block, or 0.

  RowBlock next() const { return {chunk, top + rows, next_rows, false, 0}; }
  template <class T>
  kernels::Matrix<T> of(const Tensor& x) const {
    return matrix<T>(x).row_range(top, rows);
  }
};

// The grid depends on the number of rows alone.
class RowBlocks {
 public:
  static constexpr Index most_rows = 192;

  explicit RowBlocks(Index rows)
      : rows_(rows),
        chunks_(std::bit_floor<std::size_t>(
            std::clamp<Index>(rows / (2 * most_rows), std::min<Index>(4, 1 + rows / 128), 64))) {}

  static bool suit(Index rows, const Tensor& weight) {
    return rows >= 384 && weight.numel() <= 1 << 16;
  }

  Index chunks() const { return chunks_; }

  template <class Visit>
  void for_each(const Visit& visit) const {
    kernels::parallel_for(chunks_, [&](Index chunk) {
      const Index first = rows_ * chunk / chunks_, end = rows_ * (chunk + 1) / chunks_;
      const Index blocks = std::max<Index>(1, kernels::ceil_div(end - first, most_rows));
      const Index height =
          kernels::round_up(kernels::ceil_div(end - first, blocks), kernels::tile_rows);
      for (Index top = first; top < end; top += height) {
        visit(RowBlock{chunk, top, std::min(height, end - top), top == first,
                       std::clamp<Index>(end - top - height, 0, height)});
      }
    });
  }

 private:
  Index rows_, chunks_;
};

// The derivative of x W^T + b, a block at a time.
template <class T>
class BlockedProjection {
 public:
  BlockedProjection(const RowBlocks& blocks, const Saved& weight, const Input& bias)
      : weight_(weight), bias_(bias), right_(weight.value()), packed_(packed_copy<T>(right_)) {
    const Shape& shape = weight.value().shape();
    if (weight.wanted()) d_weight_ = empty(shape.with_inserted(0, blocks.chunks()), dtype_of<T>);
    if (bias.wanted()) d_bias_ = zeros({blocks.chunks(), shape[0]}, dtype_of<T>);
  }

  void to_input(kernels::Matrix<T> dx, kernels::Matrix<const T> grad, bool accumulate,
                kernels::Prefetcher& later) const {
    kernels::gemm<T>({dx, grad, matrix<T>(right_), accumulate, nullptr, packed_.get(), &later});
  }

  void to_parameters(const RowBlock& block, kernels::Matrix<const T> grad,
                     kernels::Matrix<const T> x, kernels::Prefetcher& later) const {
    if (d_weight_.defined()) {
      kernels::gemm<T>({partial_sum(block), grad.transposed(), x, !block.starts_chunk, nullptr,
                        nullptr, &later});
    }
    static const std::vector<T> ones(RowBlocks::most_rows, 1);
    if (d_bias_.defined())
      kernels::add_weighted_rows<T>(matrix<T>(d_bias_).row(block.chunk), grad, ones.data());
  }

  // What those two read, beside their arguments.
  kernels::Matrix<const T> packed_weight() const {
    return packed_->block(0, right_.size(0), 0, right_.size(1));
  }
  kernels::Matrix<T> partial_sum(const RowBlock& block) const {
    return d_weight_.defined() ? matrix<T>(selected(d_weight_, 0, block.chunk))
                               : kernels::Matrix<T>{};
  }

  void finish() const {
    weight_.add(d_weight_);
    bias_.add(d_bias_);
  }

 private:
  const Saved& weight_;
  const Input& bias_;
  Tensor right_;
  std::shared_ptr<const kernels::Packed<T>> packed_;
  Tensor d_weight_, d_bias_;  // [chunks, ...]
};

}  // namespace heed::detail
