// A step of the forward algorithm is a product of probabilities, p exp(transitions), so it takes
// `tags` exponentials and not their square. A sum so small that its terms may have underflowed is
// taken again in logarithms, so scores of any size are exact.
#include <heed/core/creation.h>

#include <numeric>

#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "nn/src/functional/forward_algorithms.h"

namespace heed::detail {
namespace {

constexpr double smallest_exact_sum = 1e-200;

class ForwardAlgorithm {
 public:
  ForwardAlgorithm(const Sequences& own, const Tensor& transitions)
      : tags_(transitions.size(0)),
        offsets_(own.offsets()),
        transitions_(transitions.detach().to_vector<double>()),
        factors_(transitions_.size()),
        alphas_(copied(own.values())),
        weights_(empty_like(alphas_)),
        sums_(empty_like(alphas_)),
        messages_(zeros_like(alphas_)) {
    largest_transition_ = exponentiate(factors_.data(), transitions_.data(), tags_ * tags_);
    for_each_sequence([&](Index, Index first, Index end) {
      for (Index t = first; t + 1 < end; ++t) step(t);
    });
  }

  Tensor messages() const { return messages_; }

  void backward(const Tensor& grad, const Input& own, const Input& transitions) const {
    const Tensor d_messages = dense(grad), d_own = zeros_like(grad);
    const Tensor d_transitions = zeros({tasks, tags_, tags_}, DType::f64);
    for_each_sequence([&](Index task, Index first, Index end) {
      std::vector<double> arriving(tags_);
      for (Index t = end - 2; t >= first; --t) {
        for (Index j = 0; j < tags_; ++j)
          arriving[j] = row(d_messages, t + 1)[j] + row(d_own, t + 1)[j];
        step_back(t, arriving.data(), row(d_own, t), row(d_transitions, task * tags_));
      }
    });
    own.add(d_own);
    transitions.add(d_transitions);
  }

 private:
  // A fixed number, since each adds up its own part of the transitions' gradient.
  static constexpr Index tasks = 16;

  // Calls body(task, first token, end).
  template <class Body>
  void for_each_sequence(const Body& body) const {
    kernels::parallel_for(tasks, [&](Index task) {
      for (Index i = task; i + 1 < std::ssize(offsets_); i += tasks)
        body(task, offsets_[i], offsets_[i + 1]);
    });
  }

  double* row(const Tensor& x, Index t) const { return elements<double>(x) + t * tags_; }

  // y = exp(x - shift). Returns the shift: the largest x, or 0 if all are impossible.
  static double exponentiate(double* y, const double* x, Index count) {
    const double largest = *std::max_element(x, x + count);
    const double shift = largest == log_zero ? 0 : largest;
    for (Index i = 0; i < count; ++i) y[i] = std::exp(x[i] - shift);
    return shift;
  }

  // The message from token t to tag j of the next, and the share of each tag at t in it.
  double exact_message(Index t, Index j, std::vector<double>& shares) const {
    shares.resize(tags_);
    for (Index i = 0; i < tags_; ++i) shares[i] = row(alphas_, t)[i] + transitions_[i * tags_ + j];
    const double shift = exponentiate(shares.data(), shares.data(), tags_);
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= std::max(total, 1.0);
    return shift + std::log(total);
  }

  void step(Index t) {
    double *weights = row(weights_, t), *sums = row(sums_, t);
    const double shift = exponentiate(weights, row(alphas_, t), tags_) + largest_transition_;
    std::fill_n(sums, tags_, 0);
    for (Index i = 0; i < tags_; ++i) {
      const double weight = weights[i], *factors = &factors_[i * tags_];
#pragma omp simd
      for (Index j = 0; j < tags_; ++j) sums[j] += weight * factors[j];
    }
    std::vector<double> shares;
    for (Index j = 0; j < tags_; ++j) {
      row(alphas_, t + 1)[j] += row(messages_, t + 1)[j] =
          sums[j] < smallest_exact_sum ? exact_message(t, j, shares) : shift + std::log(sums[j]);
    }
  }

  // Shares out `arriving`, the gradient of the next token's messages, and overwrites it.
  void step_back(Index t, double* arriving, double* d_alpha, double* d_transitions) const {
    if (std::all_of(arriving, arriving + tags_, [](double g) { return g == 0; })) return;
    const double* sums = row(sums_, t);
    std::vector<double> shares;
    for (Index j = 0; j < tags_; ++j) {
      const bool is_tiny = sums[j] < smallest_exact_sum;
      if (is_tiny && arriving[j] != 0) {
        exact_message(t, j, shares);
        for (Index i = 0; i < tags_; ++i) {
          d_alpha[i] += arriving[j] * shares[i];
          d_transitions[i * tags_ + j] += arriving[j] * shares[i];
        }
      }
      arriving[j] = is_tiny ? 0 : arriving[j] / sums[j];
    }
    for (Index i = 0; i < tags_; ++i) {
      const double weight = row(weights_, t)[i], *factors = &factors_[i * tags_];
      double total = 0;
#pragma omp simd reduction(+ : total)
      for (Index j = 0; j < tags_; ++j) {
        const double term = weight * factors[j] * arriving[j];
        d_transitions[i * tags_ + j] += term;
        total += term;
      }
      d_alpha[i] += total;
    }
  }

  Index tags_;
  std::vector<Index> offsets_;
  std::vector<double> transitions_, factors_;  // [from, to]; the second is exp(first - largest).
  double largest_transition_ = 0;
  // [tokens, tags]: own + message, exp(that - its largest), and those weights times the factors.
  Tensor alphas_, weights_, sums_, messages_;
};

}  // namespace

Sequences crf_messages(const Sequences& own, const Tensor& transitions) {
  ForwardAlgorithm algorithm(own, transitions);
  Tensor y = algorithm.messages();
  if (Op op{"crf", own.values(), transitions}) {
    op.fall_back_on(
        [lengths = own.lengths()](const Tensor& values, const Tensor& table) {
          return composed_crf_messages({values, lengths}, table).values();
        },
        own.values(), transitions);
    op.record(y, [own = op.input(own.values()), transitions = op.input(transitions),
                  algorithm = std::move(algorithm)](const Tensor& grad) {
      algorithm.backward(grad, own, transitions);
    });
  }
  return own.with_values(y);
}

Sequences composed_crf_messages(const Sequences& own, const Tensor& transitions) {
  // At least one step, so that there is always a gradient.
  const Tensor padded = pad(own.padded(), 1, 0, 1);
  std::vector<Tensor> messages{zeros({own.size(), transitions.size(0)}, transitions.dtype())};
  for (Index t = 0; t < std::max<Index>(1, own.max_length() - 1); ++t) {
    const Tensor alpha = messages.back() + select(padded, 1, t);
    messages.push_back(log_total(unsqueeze(alpha, 1) + transpose(transitions)));
  }
  return Sequences::from_padded(stack(messages, 1), own.lengths());
}

}  // namespace heed::detail
