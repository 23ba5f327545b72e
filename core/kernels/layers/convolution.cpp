// In zero-padded images, an element's offset is that of its window plus that of its place in the
// window. So the unfolded matrix needs only a list of offsets for its rows and one for its columns.
#include "core/kernels/layers/convolution.h"

#include <numeric>
#include <vector>

#include "core/kernels/elementwise.h"
#include "core/kernels/gemm/gemm.h"
#include "core/kernels/gemm/indirect_gemm.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/parallel.h"

namespace heed::kernels {
namespace {

// Every `down`-th row and `across`-th column of images [batch, height, width, channels].
struct ImageLayout {
  Index batch, height, width, channels;

  Index offset(Index row, Index column) const { return (row * width + column) * channels; }
  OffsetGrid pixels(Index rows, Index columns, Index down = 1, Index across = 1) const {
    return {{batch, rows, columns}, {offset(height, 0), offset(down, 0), offset(0, across)}};
  }
  OffsetGrid window(Index rows, Index columns, Index depth, Index down, Index across) const {
    return {{rows, columns, depth}, {offset(down, 0), offset(0, across), 1}};
  }
};

// Images with zeros above and to the left, and below and to the right up to `height` and `width`.
template <class T>
struct PaddedImages : ImageLayout {
  PaddedImages(const T* x, const ImageLayout& from, Index top, Index left, Index least_height,
               Index least_width, bool depthwise)
      : ImageLayout{from.batch, std::max(least_height, top + from.height),
                    std::max(least_width, left + from.width), from.channels},
        data(x) {
    constexpr Index widest_vector = 16;  // The depthwise kernel may read this far past the end.
    const bool overreads = depthwise && channels % widest_vector != 0;
    if (height == from.height && width == from.width && !overreads) return;
    const Index line = width * channels, lines = batch * height;
    copy = Scratch<T>(lines * line + widest_vector);
    data = copy.data();
    std::fill_n(copy.data() + lines * line, widest_vector, T{});
    parallel_blocks(lines, items_per_grain(line), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        T* to = copy.data() + i * line;
        if (const Index row = i % height - top; row >= 0 && row < from.height) {
          to = std::copy_n(x + from.offset(i / height * from.height + row, 0), from.offset(1, 0),
                           std::fill_n(to, left * channels, T{}));
        }
        std::fill(to, copy.data() + (i + 1) * line, T{});
      }
    });
  }

  const T* data;
  Scratch<T> copy;
};

bool is_depthwise(const Convolution& c) {
  return c.groups > 1 && c.in == c.groups && c.out == c.groups;
}

// The unfolded input: a row for each output pixel, and a column for each tap and channel.
template <class T>
struct Unfolded {
  Unfolded(const Convolution& c, const T* x)
      : images(x, {c.batch, c.down.input, c.across.input, c.in}, c.down.before, c.across.before,
               covered(c.down), covered(c.across), is_depthwise(c)),
        pixels(images.pixels(c.down.output, c.across.output, c.down.stride, c.across.stride)),
        window(images.window(c.down.size, c.across.size, c.in / c.groups, c.down.dilation,
                             c.across.dilation)),
        outputs{pixels.sizes,
                {pixels.sizes[1] * pixels.sizes[2] * c.out, pixels.sizes[2] * c.out, c.out}},
        filter_rows{window.sizes, {c.across.size * c.out, c.out, c.taps() * c.out}} {}

  static Index covered(const ConvolutionAxis& axis) {
    return axis.before + axis.position(axis.output - 1, axis.size - 1) + 1;
  }

  PaddedImages<T> images;
  OffsetGrid pixels, window;
  OffsetGrid outputs, filter_rows;  // What goes with each of those in y, and in the filters.
};

// The input positions first, first + stride, ... are all read through the same taps, so their
// gradient is a convolution with a stride of 1.
struct StridePhase {
  StridePhase(const ConvolutionAxis& axis, Index first)
      : positions(ceil_div(axis.input - first, axis.stride)),
        tap_step(axis.stride / std::gcd(axis.stride, axis.dilation)),
        source_step(-tap_step * axis.dilation / axis.stride) {
    const auto start = [&] { return first + axis.before - first_tap * axis.dilation; };
    while (first_tap < axis.size && start() % axis.stride != 0) ++first_tap;
    taps = ceil_div(axis.size - first_tap, tap_step);
    if (taps == 0) first_tap = 0;
    if (taps > 0) source = zeros_before(axis) + start() / axis.stride;
  }

  // The output's padding, and its size with that.
  static Index zeros_before(const ConvolutionAxis& axis) {
    return std::max<Index>(0, axis.reach() - axis.before) / axis.stride;
  }
  static Index covered(const ConvolutionAxis& axis) {
    return zeros_before(axis) + ceil_div(axis.input + axis.before, axis.stride);
  }

  Index positions, tap_step, source_step, first_tap = 0, taps = 0;
  Index source = 0;  // The padded output's position that reads `first` through `first_tap`.
};

// The input's gradient, where its channels are too few to fill a vector: one product gives the
// gradients of a row of whole windows, which are then added into the image.
template <class T>
void add_up_windows(const Convolution& c, T* x, const T* y, const T* filters, const T* bias) {
  const Index size = c.taps() * c.in, count = c.across.output, line = c.across.input * c.in;
  const Packed<T> packed({filters, c.out, size});
  parallel_for(c.batch, [&](Index n) {
    T* image = x + n * c.down.input * line;
    for (Index i = 0; i < c.down.input * line; i += c.in) {
      for (Index k = 0; k < c.in; ++k) image[i + k] = bias != nullptr ? bias[k] : 0;
    }
    const Scratch<T> windows(count * size);
    for (Index row = 0; row < c.down.output; ++row) {
      const Matrix<const T> from{y + (n * c.down.output + row) * count * c.out, count, c.out};
      multiply_panels<T>(
          {{windows.data(), count, size}, from, c.out * tile_rows, packed.panels(), {}});
      for (Index k = 0; k < size; ++k) {
        const Index i = c.down.position(row, k / c.in / c.across.size);
        if (i < 0 || i >= c.down.input) continue;
        Index at = c.across.position(0, k / c.in % c.across.size) * c.in + k % c.in;
        for (Index j = 0; j < count && at < line; ++j, at += c.across.stride * c.in) {
          if (at >= 0) image[i * line + at] += windows.data()[j * size + k];
        }
      }
    }
  });
}

// Divides a large depthwise batch into pieces whose padded copies stay in the cache, and calls
// run(piece, its offset in x, its offset in y). Returns whether it did.
bool ran_in_pieces(const Convolution& c, FunctionRef<void(const Convolution&, Index, Index)> run) {
  const Index in = c.input_shape().without(0).numel(), out = c.output_shape().without(0).numel();
  const Index images = std::max<Index>(1, (1 << 19) / std::max(in, out));
  if (!is_depthwise(c) || c.batch <= images) return false;
  Convolution piece = c;
  for (Index first = 0; first < c.batch; first += images) {
    piece.batch = std::min(images, c.batch - first);
    run(piece, first * in, first * out);
  }
  return true;
}

}  // namespace

template <class T>
void convolve(const Convolution& c, T* y, const T* x, const T* filters, const T* bias) {
  const auto convolve_piece = [&](const Convolution& piece, Index in, Index out) {
    convolve(piece, y + out, x + in, filters, bias);
  };
  if (ran_in_pieces(c, convolve_piece)) return;
  const Unfolded<T> u(c, x);
  indirect_gemm<T>(
      {{y, u.images.data, filters, bias, u.outputs, u.pixels, u.window, u.filter_rows}}, c.groups,
      c.in, c.out, is_depthwise(c));
}

template <class T>
void convolve_transposed(const Convolution& c, T* x, const T* y, const T* filters, const T* bias) {
  const auto convolve_piece = [&](const Convolution& piece, Index in, Index out) {
    convolve_transposed(piece, x + in, y + out, filters, bias);
  };
  if (ran_in_pieces(c, convolve_piece)) return;
  if (c.groups == 1 && c.in <= 4) return add_up_windows(c, x, y, filters, bias);
  const PaddedImages<T> from(y, {c.batch, c.down.output, c.across.output, c.out},
                             StridePhase::zeros_before(c.down), StridePhase::zeros_before(c.across),
                             StridePhase::covered(c.down), StridePhase::covered(c.across),
                             is_depthwise(c));
  const ImageLayout to{c.batch, c.down.input, c.across.input, c.in};
  const ImageLayout filter{1, c.down.size, c.across.size, c.in};
  std::vector<GridProduct<T>> products;
  for (Index row = 0; row < std::min(c.down.stride, to.height); ++row) {
    for (Index column = 0; column < std::min(c.across.stride, to.width); ++column) {
      const StridePhase i(c.down, row), j(c.across, column);
      const OffsetGrid window =
          from.window(i.taps, j.taps, c.out / c.groups, i.source_step, j.source_step);
      products.push_back(
          {x + to.offset(row, column),
           from.data + from.offset(i.source, j.source),
           filters + filter.offset(i.first_tap, j.first_tap),
           bias,
           to.pixels(i.positions, j.positions, c.down.stride, c.across.stride),
           from.pixels(i.positions, j.positions),
           window,
           {window.sizes,
            {filter.offset(i.tap_step, 0), filter.offset(0, j.tap_step), c.taps() * c.in}}});
    }
  }
  indirect_gemm(products, c.groups, c.out, c.in, is_depthwise(c));
}

template <class T>
void correlate(const Convolution& c, T* weight, const T* x, const T* y) {
  const auto add_piece = [&](const Convolution& piece, Index in, Index out) {
    std::vector<T> term(c.weight_shape().numel());
    correlate(piece, term.data(), x + in, y + out);
    for (Index i = 0; i < std::ssize(term); ++i) weight[i] = term[i] + (in > 0 ? weight[i] : 0);
  };
  if (ran_in_pieces(c, add_piece)) return;
  // A small weight leaves the threads too little to share, so a fixed grid divides the pixels too.
  const Unfolded<T> u(c, x);
  const Index size = u.window.size() * c.out, pixels = u.pixels.size();
  const Index parts = std::clamp<Index>(std::min(pixels / 640, (1 << 19) / size), 1, 64);
  const Scratch<T> sums(parts * size);
  std::vector<GridProduct<T>> products;
  products.reserve(parts);
  for (Index i = 0; i < parts; ++i) {
    products.push_back({sums.data() + i * size, u.images.data, y, nullptr, u.filter_rows, u.window,
                        u.pixels, u.outputs, pixels * i / parts, pixels * (i + 1) / parts});
  }
  indirect_gemm(products, c.groups, c.in, c.out, is_depthwise(c));
  parallel_blocks(size, items_per_grain(parts), [&](Index begin, Index end) {
    T* total = sums.data();
    for (Index part = 1; part < parts; ++part) {
#pragma omp simd
      for (Index i = begin; i < end; ++i) total[i] += total[part * size + i];
    }
  });
  const Shape shape{c.out, u.window.size()};
  copy(view_of(weight, shape, {shape[1], 1}), view_of(sums.data(), shape, {1, c.out}));
}

HEED_FOR_FLOATS(convolve);
HEED_FOR_FLOATS(convolve_transposed);
HEED_FOR_FLOATS(correlate);

}  // namespace heed::kernels
