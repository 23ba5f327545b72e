#include "optim/src/kernels/updates.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optim/src/kernels/updates.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// weight -= lr * direction(place, gradient), after the decay.
template <class T, class Direction>
HWY_INLINE void descend(const UpdateRun<T> run, Decay decay, double lr,
                        const Direction& direction) {
  const Vec<T> l2 = splat<T>(decay.l2), shrink = splat<T>(decay.shrink), rate = splat<T>(lr);
  for_each_vector<T>(run.count, [&](auto at) HWY_ATTR {
    const Vec<T> weight = at.load(run.weights);
    const Vec<T> gradient = hn::MulAdd(l2, weight, at.load(run.gradient));
    at.store(run.weights, hn::NegMulAdd(rate, direction(at, gradient), shrink * weight));
  });
}

// average = keep * average + (1 - keep) * value
template <class T>
struct Averager {
  explicit Averager(double keep) : old_share(splat<T>(keep)), new_share(splat<T>(1 - keep)) {}

  template <class At>
  HWY_INLINE Vec<T> operator()(At at, T* averages, Vec<T> value) const {
    const Vec<T> average = hn::MulAdd(old_share, at.load(averages), new_share * value);
    at.store(averages, average);
    return average;
  }

  Vec<T> old_share, new_share;
};

template <class T>
void follow(const SgdRule& rule, const UpdateRun<T>& run) {
  const Vec<T> momentum = splat<T>(rule.momentum);
  descend(run, rule.decay, rule.lr, [&, run](auto at, Vec<T> g) HWY_ATTR {
    if (run.first == nullptr) return g;
    const Vec<T> velocity = hn::MulAdd(momentum, at.load(run.first), g);
    at.store(run.first, velocity);
    return rule.nesterov ? hn::MulAdd(momentum, velocity, g) : velocity;
  });
}

template <class T>
void follow(const AdamRule& rule, const UpdateRun<T>& run) {
  const Averager<T> first(rule.beta1), second(rule.beta2);
  const Vec<T> unbias = splat(AdamStep<T>(rule).unbias), eps = splat<T>(rule.eps);
  descend(run, rule.decay, rule.lr / rule.first_correction, [&, run](auto at, Vec<T> g) HWY_ATTR {
    return first(at, run.first, g) /
           hn::MulAdd(hn::Sqrt(second(at, run.second, g * g)), unbias, eps);
  });
}

template <class T>
void coast(const AdamRule& rule, std::span<const AdamStep<T>> steps, const UpdateRun<T>& run) {
  const Vec<T> beta1 = splat<T>(rule.beta1), beta2 = splat<T>(rule.beta2), eps = splat<T>(rule.eps);
  const Vec<T> zero = splat<T>(0);
  // A change this many times smaller than a weight rounds away.
  const Vec<T> negligible = splat<T>(16 / std::numeric_limits<T>::epsilon());
  for_each_vector<T>(run.count, [&](auto at) HWY_ATTR {
    Vec<T> weight = at.load(run.weights), first = at.load(run.first), second = at.load(run.second);
    for (const AdamStep<T>& step : steps) {
      first = hn::MulAdd(beta1, first, zero);
      second = hn::MulAdd(beta2, second, zero);
      weight = splat(step.shrink) * weight;
      // The momentum soon dies away, and the slow square root and division can then be skipped.
      const Vec<T> change = splat(step.rate) * negligible * first;
      if (hn::AllTrue(Tag<T>(), hn::Or(first == zero, change * change < weight * second * weight)))
        continue;
      const Vec<T> size = hn::MulAdd(hn::Sqrt(second), splat(step.unbias), eps);
      weight = hn::NegMulAdd(splat(step.rate), first / size, weight);
    }
    at.store(run.weights, weight);
    at.store(run.first, first);
    at.store(run.second, second);
  });
}

template <class T>
void follow(const RmspropRule& rule, const UpdateRun<T>& run) {
  const Averager<T> squares(rule.alpha);
  const Vec<T> eps = splat<T>(rule.eps), momentum = splat<T>(rule.momentum);
  descend(run, rule.decay, rule.lr, [&, run](auto at, Vec<T> g) HWY_ATTR {
    const Vec<T> scaled = g / (hn::Sqrt(squares(at, run.first, g * g)) + eps);
    if (run.second == nullptr) return scaled;
    const Vec<T> velocity = hn::MulAdd(momentum, at.load(run.second), scaled);
    at.store(run.second, velocity);
    return velocity;
  });
}

template <class T>
void follow(const AdadeltaRule& rule, const UpdateRun<T>& run) {
  const Averager<T> squares(rule.rho);
  const Vec<T> eps = splat<T>(rule.eps);
  descend(run, rule.decay, rule.lr, [&, run](auto at, Vec<T> g) HWY_ATTR {
    const Vec<T> delta =
        hn::Sqrt(at.load(run.second) + eps) / hn::Sqrt(squares(at, run.first, g * g) + eps) * g;
    squares(at, run.second, delta * delta);
    return delta;
  });
}

template <class T>
void update(const UpdateRule& rule, const UpdateRun<T>& run) {
  std::visit([&](const auto& chosen) HWY_ATTR { follow(chosen, run); }, rule);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::kernels {

HEED_DISPATCHED(void, update, (const UpdateRule& rule, const UpdateRun<T>& run), (rule, run));
HEED_DISPATCHED(void, coast,
                (const AdamRule& rule, std::span<const AdamStep<T>> steps, const UpdateRun<T>& run),
                (rule, steps, run));

}  // namespace heed::kernels
#endif
