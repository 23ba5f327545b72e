// The losses that compare a row of class scores with a target.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/detail/divisor_tracker.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "autograd/internal/formulas.h"
#include "autograd/internal/loss_support.h"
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

  // Each target's class weight, or 0 where it is ignored.
  std::vector<double> target_weights() const {
    std::vector<double> weights(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i)
      weights[i] = targets[i] < 0 ? 0 : class_weights[targets[i]];
    return weights;
  }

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

void check_class_options(const char* op, const CrossEntropyOptions& options, Index classes) {
  check_fraction(op, "label_smoothing", options.label_smoothing);
  if (!options.class_weights.defined()) return;
  check_shape(op, "class_weights", options.class_weights, {classes});
  if (options.class_weights.requires_grad())
    throw Error("{}: there is no derivative for class_weights; detach() them", op);
  for (const double weight : options.class_weights.to_vector<double>())
    check_not_negative(op, "each class weight", weight);
}

TargetShares target_shares(const char* op, const Tensor& logits, const Tensor& targets,
                           const CrossEntropyOptions& options) {
  check_floating(op, logits);
  check_dtype(op, "the targets", targets, DType::i64);
  if (logits.rank() == 0 || logits.shape().without(-1) != targets.shape()) {
    throw Error("{}: the logits {} do not fit the targets {}; classes go on the last axis", op,
                logits.shape(), targets.shape());
  }
  const Index classes = logits.size(-1);
  check_class_options(op, options, classes);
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
  shares.weighted = options.class_weights.defined();
  if (shares.weighted) shares.class_weights = options.class_weights.to_vector<double>();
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

// `counts` are what each example adds to the mean's divisor, and `items` how many are not ignored.
Tensor reduce_examples(const char* op, const Tensor& unweighted, const std::vector<double>& counts,
                       Index items, const CrossEntropyOptions& options) {
  const Tensor& weights = options.example_weights;
  if (weights.defined()) check_shape(op, "example_weights", weights, unweighted.shape());
  const Tensor losses = weigh_losses(op, unweighted, weights);
  if (options.reduction != Reduction::mean) return reduce_losses(losses, options.reduction);

  const Tensor total =
      sum(weigh_losses(op, cast(tensor(counts, losses.shape()), losses.dtype()), weights));
  const auto weight = total.item<double>();
  Tensor loss = weight == 0 ? sum(losses) * 0 : sum(losses) / total;
  if (auto* divisors = DivisorTracker::active())
    divisors->on_loss(loss, weight, static_cast<double>(items));
  return loss;
}

Tensor reduce_examples(const char* op, const Tensor& unweighted, const TargetShares& shares,
                       const CrossEntropyOptions& options) {
  return reduce_examples(op, unweighted, shares.target_weights(),
                         unweighted.numel() - std::ranges::count(shares.targets, -1), options);
}

Tensor soft_cross_entropy(const Tensor& logits, const Tensor& targets,
                          const CrossEntropyOptions& options) {
  const char* op = "cross_entropy";
  check_elementwise_loss(op, logits, targets);
  check_soft_targets(op, targets);
  if (options.ignore_index >= 0)
    throw Error("{}: ignore_index is {}, but the targets are soft", op, options.ignore_index);
  const Index classes = logits.size(checked_axis(op, logits, -1));
  check_class_options(op, options, classes);
  Tensor shares = targets;
  if (const double smoothing = options.label_smoothing; smoothing != 0)
    shares = shares * (1 - smoothing) + smoothing / static_cast<double>(classes);
  if (options.class_weights.defined())
    shares = shares * cast(options.class_weights, logits.dtype());
  const Tensor log_probs = log_softmax(logits, -1);
  const Tensor absent = logical_and(eq(shares, 0), isinf(log_probs));
  const Tensor losses = -sum(shares * where(absent, 0, log_probs), -1);
  return reduce_examples(op, losses, std::vector<double>(losses.numel(), 1), losses.numel(),
                         options);
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& targets,
                     const CrossEntropyOptions& options) {
  if (is_floating(targets.dtype()) && targets.rank() == logits.rank())
    return soft_cross_entropy(logits, targets, options);
  const TargetShares shares = target_shares("cross_entropy", logits, targets, options);
  const Tensor losses = kernels::with_float(
      logits.dtype(), [&]<class T>() { return cross_entropy_per_example<T>(logits, shares); });
  return reduce_examples("cross_entropy", losses, shares, options);
}

Tensor nll_loss(const Tensor& log_probs, const Tensor& targets, const NLLOptions& given) {
  const CrossEntropyOptions options{given.class_weights, given.example_weights, 0,
                                    given.ignore_index, given.reduction};
  const TargetShares shares = target_shares("nll_loss", log_probs, targets, options);
  const std::vector<double> weights = shares.target_weights();
  std::vector<Index> places(weights.size());
  for (Index i = 0; i < targets.numel(); ++i)
    places[i] = weights[i] == 0 ? -1 : i * shares.classes() + shares.targets[i];
  const Tensor losses = -pick_rows("nll_loss", log_probs, std::move(places), 1, targets.shape()) *
                        cast(tensor(weights, targets.shape()), log_probs.dtype());
  return reduce_examples("nll_loss", losses, shares, options);
}

}  // namespace heed
