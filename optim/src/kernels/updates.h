// Optimisers' update rules over contiguous arrays, each one pass on the calling thread. They follow
// PyTorch's equations.
#pragma once

#include <heed/core/dtype.h>

#include <cmath>
#include <span>
#include <variant>

namespace heed::kernels {

template <class T>
struct UpdateRun {
  T* weights;
  const T* gradient;
  T* first;  // The rule's running averages, where it has them.
  T* second;
  Index count;
};

// What every rule does first: gradient += l2 * weight; weight *= shrink.
struct Decay {
  double l2 = 0;
  double shrink = 1;
};

struct SgdRule {
  Decay decay;
  double lr, momentum;
  bool nesterov;
};

struct AdamRule {
  Decay decay;
  double lr, beta1, beta2, eps;
  double first_correction, second_correction;  // 1 - beta^step
};

struct RmspropRule {
  Decay decay;
  double lr, alpha, eps, momentum;
};

struct AdadeltaRule {
  Decay decay;
  double lr, rho, eps;
};

using UpdateRule = std::variant<SgdRule, AdamRule, RmspropRule, AdadeltaRule>;

template <class T>
void update(const UpdateRule& rule, const UpdateRun<T>& run);

// What differs from one of Adam's steps to the next.
template <class T>
struct AdamStep {
  explicit AdamStep(const AdamRule& rule)
      : rate(static_cast<T>(rule.lr / rule.first_correction)),
        unbias(static_cast<T>(1 / std::sqrt(rule.second_correction))),
        shrink(static_cast<T>(rule.decay.shrink)) {}

  T rate, unbias, shrink;
};

// Gives the bits of `update` for each of `steps` with a gradient of zeros, in one pass over memory.
// `rule` has the betas and eps, and no l2.
template <class T>
void coast(const AdamRule& rule, std::span<const AdamStep<T>> steps, const UpdateRun<T>& run);

// For a gradient's norm. In double precision, where no finite f32 overflows.
template <class T>
double sum_of_squares(const T* values, Index count) {
  double total = 0;
#pragma omp simd reduction(+ : total) simdlen(8)
  for (Index i = 0; i < count; ++i) total += static_cast<double>(values[i]) * values[i];
  return total;
}

}  // namespace heed::kernels
