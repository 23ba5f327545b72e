#include "nn/src/int8/int8_matrix.h"

#include <cstring>

#include "core/kernels/locks.h"
#include "core/kernels/parallel.h"
#include "core/kernels/profiler.h"
#include "nn/src/kernels/int8_products.h"

namespace heed::detail {
namespace {

using kernels::ceil_div, kernels::int8_group, kernels::int8_step, kernels::round_up;

constexpr Index int8_line = int8_group * int8_step;
// So many rows of activations stay in the L2 cache, and repay streaming the weights past them.
constexpr Index int8_block_rows = 192;
// Multiply-adds that repay another thread. Up to 8 rows cost the same, that of reading the weights.
constexpr Index int8_grain = 1 << 18;

}  // namespace

bool Int8Matrix::suits(const Shape& shape) {
  return shape.rank() == 2 && shape[0] >= int8_group && shape[1] >= 32 &&
         shape[1] <= kernels::int8_most_depth;
}

Shape Int8Matrix::blocked(Index rows, Index width) {
  return {ceil_div(rows, int8_group), ceil_div(width, int8_step), int8_group, int8_step};
}

Int8Matrix::Int8Matrix(Index width, ByteTensor steps, std::vector<float> scales)
    : rows_(std::ssize(scales)),
      width_(width),
      steps_(std::move(steps)),
      scales_(std::move(scales)) {
  scales_.resize(round_up(rows_, int8_group));
}

Int8Matrix::Int8Matrix(const Tensor& weight)
    : Int8Matrix(weight.size(1), {blocked(weight.size(0), weight.size(1)), nullptr},
                 std::vector<float>(weight.size(0))) {
  const auto memory = std::make_shared<kernels::Scratch<std::int8_t>>(steps_.shape.numel());
  steps_.bytes = {memory, memory->data()};
  const Index block = round_up(kernels::items_per_grain(width_), int8_group);
  kernels::parallel_blocks(std::ssize(scales_), block, [&](Index begin, Index end) {
    const kernels::Scratch<float> values(block * width_);
    read_elements(weight, begin * width_, (std::min(end, rows_) - begin) * width_, values.data());
    std::vector<std::int8_t> steps(round_up(width_, int8_step));
    for (Index row = begin; row < end; ++row) {
      if (row < rows_) {
        scales_[row] =
            kernels::quantize_weights(steps.data(), values.data() + (row - begin) * width_, width_);
      } else {
        std::ranges::fill(steps, 0);
      }
      std::int8_t* const to = memory->data() + row_start(row);
      for (Index k = 0; k < width_; k += int8_step)
        std::memcpy(to + k * int8_group, &steps[k], int8_step);
    }
  });
}

Index Int8Matrix::row_start(Index row) const {
  return row / int8_group * steps_.shape[1] * int8_line + row % int8_group * int8_step;
}

void Int8Matrix::read(Index first, Index count, float* to) const {
  const std::int8_t* const all = steps().bytes.get();
  for (Index row = first / width_, k = first % width_; count > 0; ++row, k = 0) {
    const std::int8_t* const own = all + row_start(row);
    const float scale = scales_[row];
    const auto end = static_cast<std::size_t>(std::min(width_, k + count));
    for (std::size_t i = k; i < end; ++i) {
      const std::size_t place = i / int8_step * int8_line + i % int8_step;
      *to++ = scale * static_cast<float>(own[place]);
    }
    count -= width_ - k;
  }
}

const std::int32_t* Int8Matrix::sums() const {
  if (has_sums_) return sums_.data();
  const std::lock_guard lock(kernels::source_lock(this));
  if (!has_sums_) {
    sums_.resize(scales_.size());
    kernels::sum_int8_weights(sums_.data(), steps_.bytes.get(), steps_.shape[0], width_);
    has_sums_ = true;
  }
  return sums_.data();
}

// Threads take blocks of rows or, if there are few of those, a share of the columns each.
void Int8Matrix::multiply_groups(kernels::Matrix<float> y, kernels::Matrix<const float> x,
                                 Index top, const float* bias) const {
  const Index threads = kernels::free_threads(), blocks = ceil_div(x.rows, int8_block_rows);
  const Index height = ceil_div(x.rows, blocks);
  const Index grains = std::max<Index>(height, 8) * y.columns * width_ / int8_grain;
  const Index shares = blocks >= 4 * threads ? 1 : std::clamp<Index>(grains, 1, threads);
  const Index span =
      round_up(ceil_div(y.columns, shares), height > 6 ? 4 * int8_group : int8_group);
  const Index parts = ceil_div(y.columns, span);
  const std::int8_t* const all = steps().bytes.get();
  const std::int32_t* const all_sums = sums();
  kernels::parallel_for(ceil_div(x.rows, height) * parts, [&](Index task) {
    const Index first = task / parts * height, rows = std::min(height, x.rows - first);
    const Index left = task % parts * span, row = top + left;
    kernels::multiply_int8(
        y.row_range(first, rows).column_range(left, std::min(span, y.columns - left)),
        x.row_range(first, rows),
        {all + row_start(row), scales_.data() + row, all_sums + row,
         bias != nullptr ? bias + left : nullptr});
  });
}

bool Int8Matrix::multiply(kernels::Matrix<float> y, kernels::Matrix<const float> x, Index first,
                          const float* bias) const {
  if (x.columns != width_ || first % width_ != 0) return false;
  if (y.rows == 0 || y.columns == 0) return true;
  kernels::Profiler::count_product(y.rows, y.columns, width_);
  const Index top = first / width_, lead = top % int8_group;
  const Index padded = round_up(lead + y.columns, int8_group);
  if (padded == y.columns) {
    multiply_groups(y, x, top, bias);
    return true;
  }
  std::vector<float> padded_bias(padded);
  if (bias != nullptr) std::copy_n(bias, y.columns, padded_bias.begin() + lead);
  const Index height = std::min(y.rows, int8_block_rows * kernels::free_threads());
  const kernels::Scratch<float> wider(height * padded);
  for (Index done = 0; done < y.rows; done += height) {
    const kernels::Matrix<float> block{wider.data(), std::min(height, y.rows - done), padded};
    multiply_groups(block, x.row_range(done, block.rows), top - lead, padded_bias.data());
    for (Index i = 0; i < block.rows; ++i)
      std::copy_n(block.row(i) + lead, y.columns, y.row(done + i));
  }
  return true;
}

}  // namespace heed::detail
