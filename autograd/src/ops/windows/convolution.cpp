// sum(y * conv2d(x, weight)) is linear in each of x, weight and y. The three ops here are its
// gradients for those, so the derivatives of each are the other two.
#include <heed/autograd/images.h>
#include <heed/autograd/products.h>
#include <heed/autograd/shaping.h>

#include "autograd/internal/op.h"
#include "core/internal/window_checks.h"
#include "core/kernels/layers/convolution.h"

namespace heed {
using namespace detail;

struct detail::ArrangedFilters {
  Tensor filters;
};

namespace {

using kernels::Convolution;

enum class Filters { by_input, by_output };

// The weight in a kernel's layout, which is kept with its elements until they change.
Tensor arranged(const Convolution& c, const Tensor& weight, Filters layout) {
  const Tensor w = dense(weight).detach();
  const Index in = c.in / c.groups, out = c.out / c.groups;
  const auto arrange = [&] {
    if (layout == Filters::by_output)
      return copied(permute(reshaped(w, {c.groups, out, in, c.taps()}), {1, 3, 0, 2}));
    return copied(transposed(reshaped(w, {c.out, in * c.taps()})));
  };
  const ViewKey key{element_offset(w), c.out, in, c.taps(),
                    layout == Filters::by_output ? c.groups : 0};
  return storage(w)
      .cached<ArrangedFilters>(key, [&] { return ArrangedFilters{arrange()}; })
      ->filters;
}

Tensor convolution_weight(const Convolution& c, const Tensor& x, const Tensor& y);

// The output from the input, or else the input's gradient from the output's.
Tensor convolved(const Convolution& c, Filters layout, const Tensor& from, const Tensor& weight,
                 const Tensor& bias = {}) {
  const bool forward = layout == Filters::by_input;
  const Tensor images = dense(from), filters = arranged(c, weight, layout),
               start = bias.defined() ? dense(bias) : Tensor();
  Tensor to = empty(forward ? c.output_shape() : c.input_shape(), from.dtype());
  kernels::with_float(from.dtype(), [&]<class T>() {
    const auto kernel = forward ? kernels::convolve<T> : kernels::convolve_transposed<T>;
    kernel(c, elements<T>(to), elements<T>(images), elements<T>(filters), elements<T>(start));
  });
  if (Op op{forward ? "conv2d" : "conv_transpose2d", from, weight, bias}) {
    op.guard_nans_unless(looks_finite(images) && looks_finite(filters));
    op.record_formula(to, [c, forward, from = op.save(from), weight = op.save(weight),
                           bias = op.input(bias)](const Tensor& grad) {
      bias.add(grad);
      if (weight.wanted())
        weight.add(
            convolution_weight(c, forward ? from.value() : grad, forward ? grad : from.value()));
      const Filters back = forward ? Filters::by_output : Filters::by_input;
      if (from.wanted()) from.add(convolved(c, back, grad, weight.value()));
    });
  }
  return to;
}

Tensor convolution_weight(const Convolution& c, const Tensor& x, const Tensor& y) {
  const Tensor inputs = dense(x), outputs = dense(y);
  Tensor weight = empty(c.weight_shape(), x.dtype());
  kernels::with_float(x.dtype(), [&]<class T>() {
    kernels::correlate<T>(c, elements<T>(weight), elements<T>(inputs), elements<T>(outputs));
  });
  if (Op op{"conv2d_weight", x, y}) {
    op.guard_nans_unless(looks_finite(weight));
    op.record_formula(weight, [c, x = op.save(x), y = op.save(y)](const Tensor& grad) {
      if (x.wanted()) x.add(convolved(c, Filters::by_output, y.value(), grad));
      if (y.wanted()) y.add(convolved(c, Filters::by_input, x.value(), grad));
    });
  }
  return weight;
}

// All but the lengths along each axis.
Convolution checked_convolution(const char* op, const Tensor& x, const Tensor& weight,
                                const Convolution2DOptions& options) {
  check_images(op, x);
  check_same_dtype(op, x, weight);
  check_rank(op, "the weight", weight, 4);
  if (weight.numel() == 0) throw Error("{}: the weight {} is empty", op, weight.shape());
  const auto& [stride, padding, dilation, groups] = options;
  check_window_2d(op, "size", Size2D{weight.size(2), weight.size(3)});
  check_window_2d(op, "stride", stride);
  check_window_2d(op, "padding", padding.zeros, 0);
  check_window_2d(op, "dilation", dilation);
  check_groups(op, groups, "filters", weight.size(0));
  return {x.size(0),
          weight.size(1) * groups,
          weight.size(0),
          groups,
          {0, 0, weight.size(2), stride.height, dilation.height, padding.zeros.height},
          {0, 0, weight.size(3), stride.width, dilation.width, padding.zeros.width}};
}

void check_convolution_fits(const char* op, const Convolution& c, const Tensor& x,
                            const Tensor& bias, Index out) {
  if (bias.defined()) {
    check_same_dtype(op, x, bias);
    check_shape(op, "the bias", bias, {out});
  }
  if (std::min({c.down.input, c.down.output, c.across.input, c.across.output}) < 1) {
    throw Error("{}: nothing is left of {} by a window that spans {} x {}, with padding {} x {}",
                op, x.shape(), c.down.reach() + 1, c.across.reach() + 1, c.down.before,
                c.across.before);
  }
  const auto padded = [](const auto& axis) { return axis.input + 2 * axis.before + axis.reach(); };
  check_sizes(op, {c.batch, padded(c.down), padded(c.across), std::max(c.in, c.out)});
}

}  // namespace

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const Convolution2DOptions& options) {
  Convolution c = checked_convolution("conv2d", x, weight, options);
  check_channels("conv2d", x, c.in);
  const auto measure = [rule = options.padding.rule](kernels::ConvolutionAxis& axis, Index input) {
    const Index starts = rule == Padding::valid ? input + 2 * axis.before - axis.reach() : input;
    if (rule != Padding::valid) axis.before = axis.reach() / (rule == Padding::same ? 2 : 1);
    axis.input = input;
    axis.output = starts > 0 ? (starts - 1) / axis.stride + 1 : 0;
  };
  measure(c.down, x.size(1));
  measure(c.across, x.size(2));
  check_convolution_fits("conv2d", c, x, bias, c.out);
  if (c.groups == 1 && c.taps() == 1 && c.down.stride * c.across.stride == 1 &&
      c.down.before + c.across.before == 0 && std::min(c.in, c.out) >= 32) {
    return linear(x, reshape(weight, {c.out, c.in}), bias);
  }
  if (c.groups == 1 || c.groups < c.in || c.out == c.in)
    return convolved(c, Filters::by_input, x, weight, bias);
  // With a copy of its channel for each filter, this too is depthwise.
  const Tensor copies = expand(unsqueeze(x, -1), {-1, -1, -1, -1, c.out / c.in});
  c.in = c.groups = c.out;
  return convolved(c, Filters::by_input, reshape(copies, c.input_shape()), weight, bias);
}

Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const TransposedConvolution2DOptions& options) {
  const char* op = "conv_transpose2d";
  const auto& [stride, padding, extra, dilation, groups] = options;
  Convolution c = checked_convolution(op, x, weight,
                                      {stride, {padding.height, padding.width}, dilation, groups});
  check_channels(op, x, c.out);
  const auto measure = [op](kernels::ConvolutionAxis& axis, Index output, Index added) {
    if (added < 0 || added >= std::max(axis.stride, axis.dilation)) {
      throw Error("{}: the output padding must be from 0 to below the stride or dilation, not {}",
                  op, added);
    }
    axis.output = output;
    axis.input = (output - 1) * axis.stride - 2 * axis.before + axis.reach() + added + 1;
  };
  measure(c.down, x.size(1), extra.height);
  measure(c.across, x.size(2), extra.width);
  check_convolution_fits(op, c, x, bias, c.in);
  return convolved(c, Filters::by_output, x, weight, bias);
}

}  // namespace heed
