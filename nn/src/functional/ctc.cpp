// A target of n labels has 2n + 1 states: its labels, with a blank before, between and after them.
// From frame to frame an alignment stays, takes a step, or skips a blank between different labels.
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/core/creation.h>
#include <heed/nn/functional/ctc.h>

#include "autograd/internal/loss_support.h"
#include "autograd/internal/mapping.h"
#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "nn/src/functional/forward_algorithms.h"

namespace heed {
using namespace detail;

namespace {

struct AlignmentStates {
  // Blanks fill them out to `count` states.
  AlignmentStates(const Tensor& target, Index blank, Index count)
      : classes(count, blank), skips(count, log_zero) {
    const std::vector<Index> labels = target.to_vector<Index>();
    for (Index i = 0; i < std::ssize(labels); ++i) {
      classes[2 * i + 1] = labels[i];
      if (i > 0 && labels[i] != labels[i - 1]) skips[2 * i + 1] = 0;
    }
  }

  std::vector<Index> classes;
  std::vector<double> skips;  // 0 where a skip may end, and -inf elsewhere.
};

// Returns one sequence's loss and, unless `slopes` is empty, adds its gradient to them. Totals are
// f64, and only their differences go through the vector exp and log, so f32 stays accurate at any
// length.
template <class T>
double align(kernels::Matrix<const T> log_probs, const AlignmentStates& states,
             kernels::Matrix<T> slopes) {
  const Index frames = log_probs.rows, count = std::ssize(states.classes);
  if (count / 2 > frames) return -log_zero;
  // The states that can be reached by frame t, and from which the end can be.
  const auto first = [&](Index t) { return std::max<Index>(0, count - 2 * (frames - t)); };
  const auto width = [&](Index t) { return std::min(count, 2 * t + 2) - first(t); };

  // For each frame, [4, width]: the weights of a stay, a step and a skip into a state; their sum.
  const bool keeps = slopes.data != nullptr;
  const Tensor scratch = empty({keeps ? frames + 1 : 2, 4 * count}, dtype_of<T>);
  const auto weights_at = [&](Index t) { return matrix<T>(scratch).row(keeps ? t + 1 : 1); };
  T* logs = elements<T>(scratch);
  std::vector<double> padded(count + 2, log_zero), tops(count);
  padded[2] = 0;
  for (Index t = 0; t < frames; ++t) {
    const Index n = width(t), *classes = &states.classes[first(t)];
    double *alpha = &padded[2 + first(t)], *top = tops.data();
    const double* skips = &states.skips[first(t)];
    T* weights = weights_at(t);
#pragma omp simd
    for (Index s = 0; s < n; ++s) {
      const double stay = alpha[s], step = alpha[s - 1], skip = alpha[s - 2] + skips[s];
      const double a = stay > step ? stay : step, b = skip > -0x1p1023 ? skip : -0x1p1023;
      top[s] = a > b ? a : b;  // Finite, so that the differences are not NaN.
      weights[s] = static_cast<T>(stay - top[s]);
      weights[n + s] = static_cast<T>(step - top[s]);
      weights[2 * n + s] = static_cast<T>(skip - top[s]);
    }
    kernels::apply<T>(kernels::Function::exp, weights, weights, 3 * n);
#pragma omp simd
    for (Index s = 0; s < n; ++s)
      weights[3 * n + s] = weights[s] + weights[n + s] + weights[2 * n + s];
    kernels::apply<T>(kernels::Function::log, logs, weights + 3 * n, n);
    for (Index s = 0; s < n; ++s) alpha[s] = top[s] + logs[s] + log_probs.row(t)[classes[s]];
  }
  const double on_blank = padded[count + 1], on_label = padded[count];
  if (on_blank == log_zero && on_label == log_zero) return -log_zero;
  const double total =
      std::max(on_blank, on_label) + std::log1p(std::exp(-std::abs(on_blank - on_label)));

  // Backwards, each state's posterior probability is shared out among the ways into it.
  std::vector<double> posterior(count + 2), earlier(count + 2);
  posterior[count + 1] = std::exp(on_blank - total);
  posterior[count] = std::exp(on_label - total);
  for (Index t = frames - 1; keeps && t >= 0; --t) {
    const Index n = width(t), *classes = &states.classes[first(t)];
    double *here = &posterior[2 + first(t)], *before = &earlier[2 + first(t)];
    const T* weights = weights_at(t);
    for (Index s = 0; s < n; ++s) slopes.row(t)[classes[s]] -= static_cast<T>(here[s]);
#pragma omp simd
    for (Index s = 0; s < n; ++s) here[s] /= weights[3 * n + s] < 1 ? 1 : weights[3 * n + s];
    std::fill_n(before - 2, n + 2, 0);
    for (Index way = 0; way < 3; ++way) {
#pragma omp simd
      for (Index s = 0; s < n; ++s) before[s - way] += here[s] * weights[way * n + s];
    }
    posterior.swap(earlier);
  }
  return -total;
}

void check_frames(const char* op, const Sequences& frames, Index blank) {
  check_floating(op, frames.values());
  check_rank(op, "the frames", frames.values(), 2);
  if (blank < 0 || blank >= frames.values().size(1)) {
    throw Error("{}: the blank {} is outside the classes of {}", op, blank,
                frames.values().shape());
  }
}

}  // namespace

Tensor detail::ctc_losses(const Sequences& log_probs, const Sequences& targets, Index blank) {
  Op op("ctc_loss", log_probs.values());
  const Tensor frames = dense(log_probs.values()), slopes = op ? zeros_like(frames) : Tensor();
  Tensor losses = empty({log_probs.size()}, frames.dtype());
  kernels::with_float(frames.dtype(), [&]<class T>() {
    kernels::parallel_for(log_probs.size(), [&](Index i) {
      const auto own_rows = [&](const Tensor& x) {
        return matrix<T>(x).row_range(log_probs.offsets()[i], log_probs.lengths()[i]);
      };
      const AlignmentStates states(targets[i], blank, 2 * targets.lengths()[i] + 1);
      elements<T>(losses)[i] = static_cast<T>(align<T>(own_rows(frames), states, own_rows(slopes)));
    });
  });
  if (op) {
    op.fall_back_on(
        [frames = log_probs.lengths(), lengths = targets.lengths(), blank](const Tensor& values,
                                                                           const Tensor& labels) {
          return composed_ctc_losses({values, frames}, {labels, lengths}, blank);
        },
        log_probs.values(), targets.values());
    op.record(losses, [input = op.input(log_probs.values()),
                       slopes = log_probs.with_values(slopes)](const Tensor& grad) {
      const Tensor scales = broadcast(unsqueeze(grad, 1), slopes).values();
      input.add(map_gradient(std::multiplies(), expanded(scales, slopes.values().shape()),
                             slopes.values()));
    });
  }
  return losses;
}

Tensor detail::composed_ctc_losses(const Sequences& log_probs, const Sequences& targets,
                                   Index blank) {
  const Index batch = targets.size(), count = 2 * targets.max_length() + 1;
  const DType dtype = log_probs.values().dtype();
  std::vector<Index> classes;
  std::vector<double> skips;
  for (Index i = 0; i < batch; ++i) {
    const AlignmentStates states(targets[i], blank, count);
    classes.insert(classes.end(), states.classes.begin(), states.classes.end());
    skips.insert(skips.end(), states.skips.begin(), states.skips.end());
  }
  const Tensor may_skip = tensor(skips, {batch, count});
  const Index steps = log_probs.max_length() + 1;  // Never none, so that there is a gradient.
  const Tensor emitted = gather(pad(cast(log_probs, DType::f64).padded(), 1, 0, 1), 2,
                                expand(tensor(classes, {batch, 1, count}), {batch, steps, count}));
  const Tensor frames = tensor(log_probs.lengths(), {batch, 1});
  const auto moved = [&](const Tensor& x, Index by) {
    return slice(pad(x, 1, by, 0, log_zero), 1, 0, count);
  };
  Tensor alpha = pad(zeros({batch, 1}, DType::f64), 1, 0, count - 1, log_zero);
  for (Index t = 0; t < steps; ++t) {
    const Tensor ways = stack({alpha, moved(alpha, 1), moved(alpha, 2) + may_skip}, -1);
    alpha = where(t < frames, log_total(ways) + select(emitted, 1, t), alpha);
  }
  const Tensor end = 2 * tensor(targets.lengths(), {batch, 1});
  return cast(-log_total(cat({gather(alpha, 1, end), gather(moved(alpha, 1), 1, end)}, 1)), dtype);
}

Tensor ctc_loss(const Sequences& log_probs, const Sequences& targets, const CTCOptions& options) {
  const char* op = "ctc_loss";
  check_frames(op, log_probs, options.blank);
  check_dtype(op, "the targets", targets.values(), DType::i64);
  check_rank(op, "the targets", targets.values(), 1);
  if (targets.size() != log_probs.size())
    throw Error("{}: there are {} sequences but {} targets", op, log_probs.size(), targets.size());
  const Index classes = log_probs.values().size(1);
  for (const Index label : targets.values().to_vector<Index>()) {
    if (label < 0 || label >= classes)
      throw Error("{}: the label {} is outside {} classes", op, label, classes);
    if (label == options.blank) throw Error("{}: a target holds the blank, {}", op, label);
  }
  Tensor losses = ctc_losses(log_probs, targets, options.blank);
  if (options.zero_infinity) losses = where(eq(losses, -log_zero), 0, losses);
  if (options.reduction == Reduction::mean)
    losses = losses / cast(maximum(tensor(targets.lengths()), 1), losses.dtype());
  return reduce_losses(losses, options.reduction);
}

Sequences ctc_greedy_decode(const Sequences& scores, const CTCDecodeOptions& options) {
  check_frames("ctc_greedy_decode", scores, options.blank);
  if (has_nan(scores.values())) throw Error("ctc_greedy_decode: a score is NaN");
  const std::vector<Index> best = argmax(scores.values(), 1).to_vector<Index>();
  std::vector<std::vector<Index>> labels(scores.size());
  for (Index i = 0; i < scores.size(); ++i) {
    Index previous = options.blank;
    for (Index t = scores.offsets()[i]; t < scores.offsets()[i + 1]; previous = best[t++]) {
      if (best[t] != previous && best[t] != options.blank) labels[i].push_back(best[t]);
    }
  }
  return sequences(labels);
}

}  // namespace heed
