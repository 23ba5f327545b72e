#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/images.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/windows.h>
#include <heed/core/creation.h>

#include "autograd/internal/products.h"
#include "autograd/src/ops/reductions/grouped.h"
#include "core/internal/window_checks.h"
#include "core/kernels/gemm/row_independence.h"
#include "core/kernels/parallel.h"
#include "core/kernels/rows.h"

namespace heed {
using namespace detail;

namespace {

// Returns the width of the tokens that `weight` takes, after checking that `x` ends with it.
Index checked_token_width(const Tensor& x, int rank, const Tensor& weight, Index groups) {
  check_rank("conv1d", "the weight", weight, 3);
  check_window("conv1d", "number of groups", groups);
  check_groups("conv1d", groups, "filters", weight.size(0));
  const Index width = weight.size(1) * groups;
  if (x.rank() == rank && x.size(-1) == width) return width;
  throw Error(
      "conv1d: the weight {} takes tokens of width {}, not {}; channels go on the last axis",
      weight.shape(), width, x.shape());
}

// Each pooling window as a sequence of its own, and how many of them each sequence has.
struct PoolWindows {
  PoolWindows(const char* op, const Sequences& x, Index size, const Pool1DOptions& options,
              double fill) {
    check_floating(op, x.values());
    const Index stride = options.stride == 0 ? size : options.stride;
    check_window(op, "size", size);
    check_window(op, "stride", stride);
    const Index padding = options.padding;
    if (padding < 0 || padding > size / 2)
      throw Error("{}: the padding must be from 0 to {}, not {}", op, size / 2, padding);
    std::vector<Index> rows, sizes;
    for (Index i = 0; i < x.size(); ++i) {
      const Index length = x.lengths()[i], end = length > 0 ? length + padding : 0;
      counts.push_back(0);
      for (Index start = -padding, covered = 0; start < length && covered < end; start += stride) {
        covered = std::min(end, start + size);
        if (covered - start < size && !options.ceil_mode) break;
        for (Index t = start; t < covered; ++t)
          rows.push_back(t >= 0 && t < length ? x.offsets()[i] + t : -1);
        sizes.push_back(covered - start);
        ++counts.back();
      }
    }
    const bool tiles_input =
        stride == size && padding == 0 && std::ssize(rows) == x.offsets().back();
    windows = {tiles_input ? x.values() : pick_rows(op, x.values(), std::move(rows), fill),
               std::move(sizes)};
  }

  Grouping grouping() const { return {windows, windows.values().shape()}; }

  Sequences windows;
  std::vector<Index> counts;
};

// For each entry of `windows` [steps, size], its row among the taps [source rows * size, out].
// `source_of` gives each token's source row; if null, that is the token's own.
std::vector<Index> tap_rows(std::vector<Index> windows, Index size,
                            const std::vector<Index>* source_of) {
  for (Index i = 0; i < std::ssize(windows); i += size) {
    for (Index k = 0; k < size; ++k) {
      Index& row = windows[i + k];
      if (row >= 0) row = (source_of != nullptr ? (*source_of)[row] : row) * size + k;
    }
  }
  return windows;
}

// Multiplies each distinct token by every tap of the filters once, and then adds up the taps of
// each window. `filters` is [size * out, in].
template <class T>
Tensor convolve_distinct(const Tensor& x, const std::shared_ptr<const RepeatedRows>& repeats,
                         const Tensor& filters, const Tensor& bias, std::vector<Index> windows,
                         Index size) {
  const Index out = filters.size(0) / size;
  const Tensor taps = linear(repeats->distinct.detach(), filters.detach());
  const Tensor start = bias.defined() ? dense(bias) : Tensor();
  Tensor y = empty({std::ssize(windows) / size, out}, x.dtype());
  kernels::gather_sum_rows<T>(matrix<T>(y), {elements<T>(taps), 0, out},
                              tap_rows(windows, size, &repeats->index), elements<T>(start));
  if (Op op{"conv1d", x, filters, bias}) {
    op.guard_nans_unless(product_looks_finite(taps));
    op.fall_back_on(
        [windows, size, out](const Tensor& x, const Tensor& filters, const Tensor& bias) {
          const Shape shape{std::ssize(windows) / size, size, out};
          const Tensor y = sum(
              pick_rows("conv1d", linear(x, filters), tap_rows(windows, size, nullptr), out, shape),
              1);
          return bias.defined() ? y + bias : y;
        },
        x, filters, bias);
    op.record(y, [x = op.save(x), distinct = op.save(repeats->distinct), filters = op.save(filters),
                  bias = op.input(bias), repeats, windows = std::move(windows), size,
                  out](const Tensor& grad) {
      const Saved& input = is_last_pass() ? distinct : x;
      const Tensor terms = dense(grad),
                   d_taps = zeros({input.value().size(0), size * out}, grad.dtype());
      kernels::scatter_add_rows<T>(
          {elements<T>(d_taps), 0, out}, matrix<T>(terms),
          tap_rows(windows, size, is_last_pass() ? &repeats->index : nullptr));
      Products<T> products;
      products.add_to(input, d_taps, filters.value(), Right::activation);
      products.add_to(filters, transposed(d_taps), input.value(), Right::activation);
      products.run();
      bias.add(grad);
    });
  }
  return y;
}

// Lays the padded sequences end to end, as an image one pixel high. Of its convolution, this keeps
// the steps that lie within one sequence.
Sequences convolve_groups(const Sequences& x, const Tensor& weight, const Tensor& bias,
                          const Convolution1DOptions& options, Index before,
                          const std::vector<Index>& lengths) {
  const Index span = options.dilation * (weight.size(2) - 1) + 1, stride = options.stride;
  std::vector<Index> rows, kept;
  for (Index i = 0; i < x.size(); ++i) {
    if (lengths[i] == 0) continue;
    const Index first = kernels::ceil_div(std::ssize(rows), stride);
    for (Index step = 0; step < lengths[i]; ++step) kept.push_back(first + step);
    rows.resize(kept.back() * stride + span, -1);
    for (Index t = 0, at = first * stride + before; t < x.lengths()[i] && at < std::ssize(rows);
         ++t)
      rows[at++] = x.offsets()[i] + t;
  }
  if (rows.empty()) rows.resize(span, -1);
  const Index in = x.values().size(1), out = weight.size(0);
  const Shape padded{1, 1, rows.size(), in}, result{kept.size(), out};
  const Tensor y = conv2d(
      pick_rows("conv1d", x.values(), std::move(rows), in, padded), unsqueeze(weight, 2), bias,
      {.stride = {1, stride}, .dilation = {1, options.dilation}, .groups = options.groups});
  return {pick_rows("conv1d", y, std::move(kept), out, result), lengths};
}

// An empty batch borrows one sequence, to learn the length of the result.
template <class Slide>
Tensor on_plain_batch(const char* op, const Tensor& x, const Slide& slide) {
  const Sequences batch = as_sequences(op, x);
  if (batch.size() == 0) return slice(on_plain_batch(op, pad(x, 0, 0, 1), slide), 0, 0, 0);
  const Sequences y = slide(batch);
  return as_batch(y, y.max_length());
}

}  // namespace

Sequences conv1d(const Sequences& x, const Tensor& weight, const Tensor& bias,
                 const Convolution1DOptions& options) {
  check_floating("conv1d", x.values());
  check_same_dtype("conv1d", x.values(), weight);
  const Index in = checked_token_width(x.values(), 2, weight, options.groups);
  const Index out = weight.size(0), size = weight.size(2);
  if (bias.defined()) {
    check_same_dtype("conv1d", weight, bias);
    check_shape("conv1d", "the bias", bias, {out});
  }
  check_window("conv1d", "size", size);
  check_window("conv1d", "stride", options.stride);
  check_window("conv1d", "dilation", options.dilation);

  check_window("conv1d", "padding", options.padding.zeros, 0);

  const Padding rule = options.padding.rule;
  const Index reach = options.dilation * (size - 1);
  const Index before =
      rule == Padding::valid ? options.padding.zeros : reach / (rule == Padding::same ? 2 : 1);
  std::vector<Index> rows, lengths;
  Index steps = 0;
  for (Index i = 0; i < x.size(); ++i) {
    const Index length = x.lengths()[i];
    const Index starts = rule == Padding::valid && length > 0
                             ? std::max<Index>(0, length + 2 * before - reach)
                             : length;
    lengths.push_back(kernels::ceil_div(starts, options.stride));
    steps += lengths.back();
    for (Index start = 0; options.groups == 1 && start < starts; start += options.stride) {
      for (Index t = start - before; t <= start - before + reach; t += options.dilation) {
        rows.push_back(t >= 0 && t < length ? x.offsets()[i] + t : -1);
      }
    }
  }
  if (options.groups > 1) return convolve_groups(x, weight, bias, options, before, lengths);
  if (const auto repeats = find_repeated_rows(x.values());
      repeats && steps > 0 &&
      (repeats->distinct.size(0) < steps || kernels::IndependentRows::is_asked_for())) {
    const Tensor taps = reshape(permute(weight, {2, 0, 1}), {size * out, in});
    return {kernels::with_float(weight.dtype(),
                                [&]<class T>() {
                                  return convolve_distinct<T>(x.values(), repeats, taps, bias,
                                                              std::move(rows), size);
                                }),
            std::move(lengths)};
  }
  // Every window is laid out as one row, so that the whole batch is one product.
  const Tensor windows = pick_rows("conv1d", x.values(), std::move(rows), in, {steps, size * in});
  const Tensor filters = reshape(transpose(weight), {out, size * in});
  return {linear(windows, filters, bias), std::move(lengths)};
}

Sequences max_pool1d(const Sequences& x, Index size, const Pool1DOptions& options) {
  const PoolWindows pool("max_pool1d", x, size, options, -INFINITY);
  return {grouped_extremes("max_pool1d", pool.windows.values(), pool.grouping(),
                           kernels::Extreme::largest)
              .values,
          pool.counts};
}

Sequences avg_pool1d(const Sequences& x, Index size, const Pool1DOptions& options) {
  const PoolWindows pool("avg_pool1d", x, size, options, 0);
  return {
      grouped_sum("avg_pool1d", pool.windows.values(), pool.grouping(), kernels::Divide::by_size),
      pool.counts};
}

Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const Convolution1DOptions& options) {
  if (x.rank() == 3) checked_token_width(x, 3, weight, options.groups);
  return on_plain_batch(
      "conv1d", x, [&](const Sequences& batch) { return conv1d(batch, weight, bias, options); });
}

Tensor max_pool1d(const Tensor& x, Index size, const Pool1DOptions& options) {
  return on_plain_batch("max_pool1d", x,
                        [&](const Sequences& batch) { return max_pool1d(batch, size, options); });
}

Tensor avg_pool1d(const Tensor& x, Index size, const Pool1DOptions& options) {
  return on_plain_batch("avg_pool1d", x,
                        [&](const Sequences& batch) { return avg_pool1d(batch, size, options); });
}

}  // namespace heed
