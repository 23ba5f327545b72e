// Each chunk of logits turns into its own gradient where it lies, and is multiplied back at once.
// A summed loss does that in the forward pass, so its backward pass only scales the results.
#include <heed/autograd/products.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/nn/functional/linear_cross_entropy.h>

#include "autograd/internal/loss_support.h"
#include "autograd/internal/products.h"
#include "core/kernels/parallel.h"
#include "core/kernels/softmax.h"

namespace heed {
using namespace detail;

namespace {

constexpr const char* output_loss = "linear_cross_entropy";

// The op's three inputs, or a tensor or flag for each.
template <class T>
struct OutputParts {
  T x, weight, bias;
};

struct OutputTargets {
  std::vector<Index> ids;  // -1 where ignored.
  double smoothing;
};

// Returns a row's loss, and with a `scale` overwrites its logits with their gradient.
template <class T>
T loss_in_place(T* logits, Index classes, Index target, double smoothing, const T* scale) {
  if (target < 0) {
    if (scale != nullptr) std::fill_n(logits, classes, 0);
    return 0;
  }
  const kernels::LogitTotals<T> totals = kernels::logit_totals(logits, classes);
  const double spread = smoothing / static_cast<double>(classes);
  double loss = -(1 - smoothing) * totals.log_probability(logits[target]);
  if (spread != 0) loss += smoothing * totals.log_total - spread * totals.sum;
  if (scale != nullptr) {
    kernels::scaled_softmax<T>(logits, logits, classes, totals, *scale, -*scale * spread);
    logits[target] -= *scale * (1 - smoothing);
  }
  return static_cast<T>(loss);
}

struct OutputResults {
  Tensor losses;                  // [rows]
  OutputParts<Tensor> gradients;  // Those that were wanted.
};

// `scales` [rows] are the gradients of the losses.
template <class T>
OutputResults through_output(const OutputParts<Tensor>& in, const OutputTargets& targets,
                             const OutputParts<bool>& wanted, const Tensor& scales) {
  const Index rows = in.x.size(0), classes = in.weight.size(0);
  OutputResults out{empty({rows}, dtype_of<T>), {}};
  OutputParts<Tensor>& d = out.gradients;
  if (wanted.x) d.x = empty_like(in.x);
  if (wanted.weight) d.weight = empty_like(in.weight);
  if (wanted.bias) d.bias = zeros_like(in.bias);
  const bool differentiates = wanted.x || wanted.weight || wanted.bias;
  // Enough rows to repay a pass over the weight.
  const Index most_rows = std::max<Index>(512, (1 << 21) / classes);
  const Index height = kernels::ceil_div(rows, kernels::ceil_div(rows, most_rows));
  const Tensor buffer = empty({height, classes}, dtype_of<T>);
  for (Index top = 0; top < rows; top += height) {
    const Index count = std::min(height, rows - top);
    const Tensor x = narrowed(in.x, 0, top, count), logits = narrowed(buffer, 0, 0, count);
    Products<T> products;
    products.set(logits, x, transposed(in.weight), Right::weight, in.bias);
    products.run();
    kernels::parallel_blocks(count, kernels::items_per_grain(classes), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        elements<T>(out.losses)[top + i] = loss_in_place<T>(
            matrix<T>(logits).row(i), classes, targets.ids[top + i], targets.smoothing,
            differentiates ? elements<T>(scales) + top + i : nullptr);
      }
    });
    if (wanted.x) products.set(narrowed(d.x, 0, top, count), logits, in.weight, Right::weight);
    products.run();
    if (wanted.weight)
      kernels::gemm<T>(
          {matrix<T>(d.weight), matrix<T>(logits).transposed(), matrix<T>(x), top > 0});
    if (wanted.bias) kernels::add_to(view(d.bias), view(sum_to(logits, {classes})));
  }
  return out;
}

OutputResults through_output(const OutputParts<Tensor>& in, const OutputTargets& targets,
                             const OutputParts<bool>& wanted, const Tensor& scales) {
  return kernels::with_float(
      in.x.dtype(), [&]<class T>() { return through_output<T>(in, targets, wanted, scales); });
}

OutputTargets checked_output_targets(const Tensor& x, const Tensor& weight, const Tensor& targets,
                                     const LinearCrossEntropyOptions& options) {
  check_floating(output_loss, x);
  check_same_dtype(output_loss, x, weight);
  check_rank(output_loss, "the weight", weight, 2);
  check_dtype(output_loss, "the targets", targets, DType::i64);
  check_shape(output_loss, "the input", x, targets.shape().with_inserted(-1, weight.size(1)));
  check_fraction(output_loss, "label_smoothing", options.label_smoothing);
  check_positive(output_loss, "the number of classes", weight.size(0));
  if (options.bias.defined()) {
    check_same_dtype(output_loss, x, options.bias);
    check_shape(output_loss, "the bias", options.bias, {weight.size(0)});
  }
  OutputTargets checked{targets.to_vector<Index>(), options.label_smoothing};
  for (Index& id : checked.ids) {
    if (id != options.ignore_index && (id < 0 || id >= weight.size(0)))
      throw Error("{}: the target {} is outside {} classes", output_loss, id, weight.size(0));
    if (id == options.ignore_index) id = -1;
  }
  return checked;
}

// For x [rows, width]: each row's loss, or their sum.
Tensor output_losses(const OutputParts<Tensor>& in, const OutputTargets& targets, bool sums) {
  const auto composed = [targets, sums](const Tensor& x, const Tensor& weight, const Tensor& bias) {
    return cross_entropy(linear(x, weight, bias), tensor(targets.ids),
                         {.label_smoothing = targets.smoothing,
                          .ignore_index = -1,
                          .reduction = sums ? Reduction::sum : Reduction::none});
  };
  // So few rows have less in logits than the weight's gradient would keep. And the plain ops know
  // how to keep a NaN from the gradients of what does not depend on it.
  if (in.x.size(0) <= in.x.size(1) || !looks_finite(dense(in.x)))
    return composed(in.x, in.weight, in.bias);
  // A checkpoint's first run keeps nothing.
  const bool keeps =
      is_recording() && (Recording::innermost()->segment == nullptr || Recording::recomputing);
  const auto eager = [&](const Tensor& x) {
    return sums && keeps && x.defined() && x.requires_grad();
  };
  const OutputResults out =
      through_output(in, targets, {eager(in.x), eager(in.weight), eager(in.bias)},
                     ones({in.x.size(0)}, in.x.dtype()));
  if (!looks_finite(out.losses)) return composed(in.x, in.weight, in.bias);

  Tensor y = sums ? sum_to(out.losses, {}) : out.losses;
  if (Op op{output_loss, in.x, in.weight, in.bias}) {
    op.fall_back_on(composed, in.x, in.weight, in.bias);
    op.record(y, [x = op.save(in.x), weight = op.save(in.weight), bias = op.save(in.bias), targets,
                  known = out.gradients](const Tensor& grad) {
      const OutputParts<Tensor> values{x.value(), weight.value(), bias.value()};
      const OutputParts<bool> missing{x.wanted() && !known.x.defined(),
                                      weight.wanted() && !known.weight.defined(),
                                      bias.wanted() && !known.bias.defined()};
      OutputParts<Tensor> late;
      if (missing.x || missing.weight || missing.bias)
        late = through_output(values, targets, missing, dense(expanded(grad, {values.x.size(0)})))
                   .gradients;
      const auto add = [&](const Saved& input, const Tensor& unscaled, const Tensor& scaled) {
        if (input.wanted()) input.add(unscaled.defined() ? unscaled * grad : scaled);
      };
      add(x, known.x, late.x);
      add(weight, known.weight, late.weight);
      add(bias, known.bias, late.bias);
    });
  }
  return y;
}

}  // namespace

Tensor linear_cross_entropy(const Tensor& x, const Tensor& weight, const Tensor& targets,
                            const LinearCrossEntropyOptions& options) {
  const OutputTargets checked = checked_output_targets(x, weight, targets, options);
  const bool sums = options.reduction != Reduction::none;
  const Tensor losses = output_losses(
      {reshape(x, {targets.numel(), weight.size(1)}), weight, options.bias}, checked, sums);
  if (!sums) return reshape(losses, targets.shape());
  if (options.reduction == Reduction::batchmean)
    return reduce_losses(losses, Reduction::mean, targets.rank() > 0 ? targets.size(0) : 1);
  return reduce_losses(losses, options.reduction,
                       targets.numel() - std::ranges::count(checked.ids, -1));
}

Tensor linear_cross_entropy(const Sequences& x, const Tensor& weight, const Sequences& targets,
                            const LinearCrossEntropyOptions& options) {
  check_same_lengths(output_loss, x, targets);
  return linear_cross_entropy(x.values(), weight, targets.values(), options);
}

}  // namespace heed
