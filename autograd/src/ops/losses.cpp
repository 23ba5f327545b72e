#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/means.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "autograd/src/formulas.h"
#include "core/kernels/parallel.h"
#include "core/kernels/softmax.h"

namespace heed {
using namespace detail;

namespace {

// The cross-entropy of a row is -sum(share * log p), and its gradient p * sum(share) - share. A
// class's share is its weight times `spread`, and the target's also its weight times `peak`.
struct TargetShares {
  std::vector<Index> targets;  // -1 where ignored.
  std::vector<double> class_weights;
  double peak;
  double spread;
  bool weighted = false;

  // A share that every class has alike. It takes vector code, and `visit` leaves it out.
  double even_share(Index row) const { return weighted || targets[row] < 0 ? 0 : spread; }
  Index classes() const { return std::ssize(class_weights); }

  // Calls visit(class, share), but not for shares of 0, whose log p may be infinite.
  template <class Visit>
  void visit(Index row, const Visit& visit) const {
    if (targets[row] < 0) return;
    if (const double share = peak * class_weights[targets[row]]; share != 0)
      visit(targets[row], share);
    for (Index c = 0; weighted && spread != 0 && c < classes(); ++c) {
      if (class_weights[c] != 0) visit(c, spread * class_weights[c]);
    }
  }
};

TargetShares target_shares(const Tensor& logits, const Tensor& targets,
                           const CrossEntropyOptions& options) {
  const char* op = "cross_entropy";
  check_floating(op, logits);
  check_dtype(op, "the targets", targets, DType::i64);
  if (logits.rank() == 0 || logits.shape().without(-1) != targets.shape()) {
    throw Error("{}: the logits {} do not fit the targets {}; classes go on the last axis", op,
                logits.shape(), targets.shape());
  }
  check_fraction(op, "label_smoothing", options.label_smoothing);
  const Index classes = logits.size(-1);
  TargetShares shares{targets.to_vector<Index>(), std::vector<double>(classes, 1),
                      1 - options.label_smoothing,
                      options.label_smoothing / static_cast<double>(classes)};
  for (Index& target : shares.targets) {
    if (target == options.ignore_index) {
      target = -1;
    } else if (target < 0 || target >= classes) {
      throw Error("{}: the target {} is outside {} classes", op, target, classes);
    }
  }
  if (options.class_weights.defined()) {
    check_shape(op, "class_weights", options.class_weights, {classes});
    if (options.class_weights.requires_grad()) {
      throw Error("{}: there is no derivative for class_weights; detach() them", op);
    }
    shares.class_weights = options.class_weights.to_vector<double>();
    shares.weighted = true;
    for (const double weight : shares.class_weights)
      check_not_negative(op, "each class weight", weight);
  }
  return shares;
}

template <class T>
Tensor cross_entropy_gradient(const Tensor& grad, const Tensor& logits, const TargetShares& shares,
                              const std::vector<kernels::LogitTotals<T>>& totals) {
  const Tensor scales = dense(grad), scores = dense(logits);
  Tensor d_logits = empty_like(logits);
  const Index classes = shares.classes();
  kernels::parallel_blocks(
      grad.numel(), kernels::items_per_grain(classes), [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          T* d = elements<T>(d_logits) + row * classes;
          const T scale = elements<T>(scales)[row];
          double total = shares.even_share(row) * static_cast<double>(classes);
          shares.visit(row, [&](Index, double share) { total += share; });
          if (total == 0 || scale == 0) {
            std::fill_n(d, classes, 0);
            continue;
          }
          kernels::scaled_softmax<T>(d, elements<T>(scores) + row * classes, classes, totals[row],
                                     scale * total, -scale * shares.even_share(row));
          shares.visit(row, [&](Index c, double share) { d[c] -= scale * share; });
        }
      });
  return d_logits;
}

Tensor composed_cross_entropy_gradient(const Tensor& grad, const Tensor& logits,
                                       const TargetShares& shares) {
  Tensor table = empty(logits.shape(), DType::f64);
  for (Index row = 0; row < grad.numel(); ++row) {
    double* first = elements<double>(table) + row * shares.classes();
    std::fill_n(first, shares.classes(), shares.even_share(row));
    shares.visit(row, [&](Index c, double share) { first[c] += share; });
  }
  const Tensor scaled = times(unsqueeze(grad, -1), cast(table, logits.dtype()));
  return times(softmax(logits, -1), sum(scaled, -1, {.keepdim = true})) - scaled;
}

template <class T>
Tensor cross_entropy_per_example(const Tensor& logits, const TargetShares& shares) {
  const Tensor scores = dense(logits);
  Tensor losses = empty(logits.shape().without(-1), logits.dtype());
  const Index classes = shares.classes();
  std::vector<kernels::LogitTotals<T>> totals(losses.numel());
  kernels::parallel_blocks(
      losses.numel(), kernels::items_per_grain(classes), [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          const T* z = elements<T>(scores) + row * classes;
          const auto& found = totals[row] = kernels::logit_totals(z, classes);
          double loss = 0;
          if (const double share = shares.even_share(row); share != 0)
            loss = share * (static_cast<double>(classes) * found.log_total - found.sum);
          shares.visit(row,
                       [&](Index c, double share) { loss -= share * found.log_probability(z[c]); });
          elements<T>(losses)[row] = static_cast<T>(loss);
        }
      });
  if (Op op{"cross_entropy", logits}) {
    op.record_formula(losses, [logits = op.save(logits), shares, totals](const Tensor& grad) {
      logits.add(creates_graph() ? composed_cross_entropy_gradient(grad, logits.value(), shares)
                                 : cross_entropy_gradient<T>(grad, logits.value(), shares, totals));
    });
  }
  return losses;
}

// The mean of no losses is 0, as for a batch of empty sequences.
Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  Tensor loss = reduction == Reduction::sum || losses.numel() == 0 ? sum(losses) : mean(losses);
  if (Means* means = Means::listening()) {
    const auto count = static_cast<double>(losses.numel());
    reduction == Reduction::sum ? means->note_kind(loss, Means::Kind::summed_loss)
                                : means->note_loss(loss, count, count);
  }
  return loss;
}

void check_elementwise_loss(const char* op, const Tensor& predictions, const Tensor& targets) {
  check_floating(op, predictions);
  check_same_dtype(op, predictions, targets);
  if (predictions.shape() != targets.shape()) {
    throw Error("{}: the predictions {} and the targets {} differ in shape", op,
                predictions.shape(), targets.shape());
  }
}

Tensor weighted(const char* op, const Tensor& losses, const Tensor& weights) {
  if (!weights.defined()) return losses;
  check_same_dtype(op, losses, weights);
  if (broadcast_shape(op, losses.shape(), weights.shape()) != losses.shape()) {
    throw Error("{}: the weights {} do not broadcast to {}", op, weights.shape(), losses.shape());
  }
  return losses * weights;
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& targets,
                     const CrossEntropyOptions& options) {
  const TargetShares shares = target_shares(logits, targets, options);
  const Tensor& example_weights = options.example_weights;
  if (example_weights.defined())
    check_shape("cross_entropy", "example_weights", example_weights, targets.shape());
  const Tensor losses = weighted(
      "cross_entropy",
      kernels::with_float(logits.dtype(),
                          [&]<class T>() { return cross_entropy_per_example<T>(logits, shares); }),
      example_weights);
  if (options.reduction != Reduction::mean) return reduced(losses, options.reduction);

  std::vector<double> counts(shares.targets.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    counts[i] = shares.targets[i] < 0 ? 0 : shares.class_weights[shares.targets[i]];
  }
  const Tensor total = sum(weighted(
      "cross_entropy", cast(tensor(counts, targets.shape()), logits.dtype()), example_weights));
  const auto weight = total.item<double>();
  Tensor loss = weight == 0 ? sum(losses) * 0 : sum(losses) / total;
  if (Means* means = Means::listening()) {
    const auto ignored = std::ranges::count(shares.targets, -1);
    means->note_loss(loss, weight, static_cast<double>(losses.numel() - ignored));
  }
  return loss;
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        const BinaryCrossEntropyOptions& options) {
  const char* op = "binary_cross_entropy_with_logits";
  check_elementwise_loss(op, logits, targets);
  for (const double target : targets.to_vector<double>()) check_fraction(op, "each target", target);
  // -log(sigmoid(x)) is softplus(-x), which neither overflows nor rounds to a zero gradient.
  const Tensor positive = weighted(op, targets * softplus(-logits), options.positive_weights);
  return reduced(weighted(op, positive + (1 - targets) * softplus(logits), options.example_weights),
                 options.reduction);
}

Tensor mse_loss(const Tensor& predictions, const Tensor& targets, const MseOptions& options) {
  check_elementwise_loss("mse_loss", predictions, targets);
  return reduced(pow(predictions - targets, 2), options.reduction);
}

Tensor huber_loss(const Tensor& predictions, const Tensor& targets, const HuberOptions& options) {
  check_elementwise_loss("huber_loss", predictions, targets);
  check_above_zero("huber_loss", "delta", options.delta);
  const Tensor error = predictions - targets;
  const Tensor slope = clamp(error, -options.delta, options.delta);
  return reduced(slope * (error - slope / 2), options.reduction);
}

Tensor cross_entropy(const Sequences& logits, const Sequences& targets,
                     const CrossEntropyOptions& options) {
  check_same_lengths("cross_entropy", logits, targets);
  return cross_entropy(logits.values(), targets.values(), options);
}

Tensor binary_cross_entropy_with_logits(const Sequences& logits, const Sequences& targets,
                                        const BinaryCrossEntropyOptions& options) {
  check_same_lengths("binary_cross_entropy_with_logits", logits, targets);
  return binary_cross_entropy_with_logits(logits.values(), targets.values(), options);
}

Tensor mse_loss(const Sequences& predictions, const Sequences& targets, const MseOptions& options) {
  check_same_lengths("mse_loss", predictions, targets);
  return mse_loss(predictions.values(), targets.values(), options);
}

Tensor huber_loss(const Sequences& predictions, const Sequences& targets,
                  const HuberOptions& options) {
  check_same_lengths("huber_loss", predictions, targets);
  return huber_loss(predictions.values(), targets.values(), options);
}

}  // namespace heed
