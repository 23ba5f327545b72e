// Once its choices are known, any pooling is linear. Its derivative scatters what it gathered, and
// the derivative of that gathers again.
#include <heed/autograd/shaping.h>
#include <heed/nn/functional/pooling2d.h>

#include "autograd/internal/op.h"
#include "core/internal/window_checks.h"
#include "core/kernels/parallel.h"
#include "nn/src/kernels/pooling.h"

namespace heed {
using namespace detail;

namespace {

using PoolSpans = std::vector<kernels::PoolSpan>;

struct ImagePool {
  const char* op;
  Shape input;
  PoolSpans rows, columns;
  Tensor choices = {};  // Undefined for an average.
};

template <class T>
void pool_images(const ImagePool& pool, kernels::Pooling kind, const Tensor& x, const Tensor& y) {
  // Windows may overlap, so one thread scatters to a whole image.
  const bool scatters = kind == kernels::Pooling::scatter;
  const Index height = y.size(1), line = extent(y.shape(), 2, 4), area = row_width(x);
  const Index images = kernels::items_per_grain(area);
  const Index block = scatters ? images * height : kernels::items_per_grain(area / height + line);
  kernels::parallel_blocks(y.size(0) * height, block, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      T* image = elements<T>(x) + i / height * area;
      if (scatters && i % height == 0) std::fill_n(image, area, T{});
      T* choices = pool.choices.defined() ? elements<T>(pool.choices) + i * line : nullptr;
      kernels::pool_row<T>({kind, elements<T>(y) + i * line, choices, image, x.size(2), x.size(3),
                            pool.rows[i % height], pool.columns});
    }
  });
}

// `from` has the shape of the pooling's input, or for a scatter that of its output.
Tensor pooled_images(ImagePool pool, kernels::Pooling kind, const Tensor& from) {
  const bool scatters = kind == kernels::Pooling::scatter;
  const Shape output{pool.input[0], pool.rows.size(), pool.columns.size(), pool.input[3]};
  Tensor to = empty(scatters ? pool.input : output, from.dtype());
  if (kind == kernels::Pooling::largest) pool.choices = empty_like(to);
  kernels::with_float(from.dtype(), [&]<class T>() {
    pool_images<T>(pool, kind, scatters ? to : dense(from), scatters ? dense(from) : to);
  });
  const auto adjoint = scatters ? kernels::Pooling::gather : kernels::Pooling::scatter;
  return record_linear(pool.op, from, to, std::bind_front(pooled_images, pool, adjoint));
}

// `spans_along(length, side)` gives the windows along one axis; `side` picks that of any Size2D.
template <class SpansAlong>
Tensor pooled_by(const char* op, const Tensor& x, kernels::Pooling kind,
                 const SpansAlong& spans_along) {
  check_images(op, x);
  ImagePool pool{op, x.shape(), spans_along(x.size(1), &Size2D::height),
                 spans_along(x.size(2), &Size2D::width)};
  const auto longest = [](const PoolSpans& spans) {
    return std::ranges::max(spans, {}, &kernels::PoolSpan::count).count;
  };
  // Choices are kept as floats, which count exactly only so far.
  if (kind == kernels::Pooling::largest && longest(pool.rows) * longest(pool.columns) > 1 << 24)
    throw Error("{}: a window on {} has over 2^24 pixels; use max(x, {{1, 2}})", op, x.shape());
  return pooled_images(std::move(pool), kind, x);
}

Tensor sliding_pool(const char* op, const Tensor& x, kernels::Pooling kind, Size2D sizes,
                    const Pool2DOptions& options) {
  check_window_2d(op, "size", sizes);
  check_window_2d(op, "stride", options.stride, 0);
  check_window_2d(op, "padding", options.padding, 0);
  check_window_2d(op, "dilation", options.dilation);
  return pooled_by(op, x, kind, [&](Index length, Index Size2D::*side) {
    const Index size = sizes.*side, padding = options.padding.*side, step = options.dilation.*side;
    const Index stride = options.stride.*side > 0 ? options.stride.*side : size;
    const Index span = (size - 1) * step + 1;
    if (padding > span / 2)
      throw Error("{}: the padding {} is over half a window that spans {}", op, padding, span);
    const Index last = length + padding - span + (options.ceil_mode ? stride - 1 : 0);
    PoolSpans spans;
    for (Index start = -padding; start <= last && start < length; start += stride) {
      const auto taps_below = [&](Index end) {
        return std::clamp<Index>(kernels::ceil_div(end - start, step), 0, size);
      };
      const Index skipped = taps_below(0), count = taps_below(length) - skipped;
      const Index divisor = options.count_include_pad ? taps_below(length + padding) : count;
      spans.push_back(
          {count > 0 ? start + skipped * step : 0, count, step, std::max<Index>(1, divisor)});
    }
    if (spans.empty()) {
      throw Error("{}: nothing is left of {} by a window that spans {}, with padding {}", op,
                  x.shape(), span, padding);
    }
    return spans;
  });
}

Tensor adaptive_pool(const char* op, const Tensor& x, kernels::Pooling kind, Size2D output) {
  check_window_2d(op, "output size", output);
  return pooled_by(op, x, kind, [&](Index length, Index Size2D::*side) {
    PoolSpans spans(output.*side);
    for (Index i = 0; i < output.*side; ++i) {
      const Index first = i * length / output.*side;
      const Index count = kernels::ceil_div((i + 1) * length, output.*side) - first;
      spans[i] = {first, count, 1, count};
    }
    return spans;
  });
}

}  // namespace

Tensor max_pool2d(const Tensor& x, Size2D size, const Pool2DOptions& options) {
  return sliding_pool("max_pool2d", x, kernels::Pooling::largest, size, options);
}

Tensor avg_pool2d(const Tensor& x, Size2D size, const Pool2DOptions& options) {
  return sliding_pool("avg_pool2d", x, kernels::Pooling::gather, size, options);
}

Tensor adaptive_max_pool2d(const Tensor& x, Size2D output) {
  return adaptive_pool("adaptive_max_pool2d", x, kernels::Pooling::largest, output);
}

Tensor adaptive_avg_pool2d(const Tensor& x, Size2D output) {
  return adaptive_pool("adaptive_avg_pool2d", x, kernels::Pooling::gather, output);
}

Tensor global_max_pool2d(const Tensor& x) {
  return flatten(adaptive_pool("global_max_pool2d", x, kernels::Pooling::largest, 1), 1);
}

Tensor global_avg_pool2d(const Tensor& x) {
  return flatten(adaptive_pool("global_avg_pool2d", x, kernels::Pooling::gather, 1), 1);
}

}  // namespace heed
