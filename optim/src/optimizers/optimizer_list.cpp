// Clipping and stepping, for one optimiser as for several.
#include <heed/optim/optimizer_list.h>

#include <algorithm>
#include <unordered_map>

#include "core/kernels/profiler.h"
#include "optim/src/optimizers/apply_update.h"
#include "optim/src/optimizers/optimizer_core.h"

namespace heed::optim {

OptimizerList::OptimizerList(Optimizer& only) : optimizers_{only} {}

OptimizerList::OptimizerList(std::initializer_list<std::reference_wrapper<Optimizer>> optimizers)
    : optimizers_(optimizers) {
  check_disjoint();
}

OptimizerList::OptimizerList(std::vector<Optimizer>& optimizers)
    : optimizers_(optimizers.begin(), optimizers.end()) {
  check_disjoint();
}

Optimizer& OptimizerList::operator[](std::size_t position) const {
  if (position >= size())
    throw Error("OptimizerList: {} is outside a list of {}", position, size());
  return optimizers_[position];
}

void OptimizerList::check_disjoint() const {
  if (size() == 0) throw Error("OptimizerList: there are no optimisers");
  if (size() == 1) return;
  std::unordered_map<const detail::Leaf*, const Optimizer*> owners;
  for (const Optimizer& optimizer : optimizers_) {
    for (const auto& [name, member] : optimizer.core().members) {
      if (const auto [owner, is_new] = owners.emplace(&member.leaf(), &optimizer); !is_new) {
        throw Error(
            "OptimizerList: '{}' is in both {} and {}; give each parameter to one optimiser", name,
            owner->second->core().rule.name, optimizer.core().rule.name);
      }
    }
  }
}

bool OptimizerList::step() const {
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(optimizers_, [&](const Optimizer& one) { return test(one.core()); });
  };
  const bool skips = any([](const detail::OptimizerCore& core) { return core.skips_next_step; });
  if (!skips) {
    check_disjoint();  // add_group may have been called since.
    for (const Optimizer& optimizer : optimizers_) optimizer.core().check_step();
    if (!any([](const detail::OptimizerCore& core) { return core.has_trainable(); }))
      throw Error("{}: every parameter is frozen", (*this)[0].core().rule.name);
    // A schedule may throw, so all are asked before any weight changes.
    std::vector<double> factors;
    factors.reserve(size());
    for (const Optimizer& optimizer : optimizers_)
      factors.push_back(optimizer.core().schedule_factor(optimizer.steps()));
    for (std::size_t i = 0; i < size(); ++i) (*this)[i].core().apply_gradients(factors[i]);
  }
  for (const Optimizer& optimizer : optimizers_)
    optimizer.core().end_interval(detail::StepInterval::State::stepped);
  return !skips;
}

double OptimizerList::clip_grad_norm(double max_norm) const {
  if (!(max_norm > 0)) throw Error("clip_grad_norm: the limit must be positive, not {}", max_norm);
  const kernels::Profiler::Scope timed("clip_grad_norm");
  double squares = 0;
  bool any_gradient = false, needs_one = false;
  for (const Optimizer& optimizer : optimizers_) {
    optimizer.core().check_not_rebound();
    needs_one = needs_one || !optimizer.core().options.allow_unused;
    for (const auto& [name, member] : optimizer.core().members) {
      if (!member.has_gradient()) continue;
      any_gradient = true;
      squares += detail::sum_of_squares(member.gradient().values());
    }
  }
  if (!any_gradient && needs_one)
    throw Error("clip_grad_norm: there are no gradients; call it between backward and step");
  const double norm = std::sqrt(squares);
  for (const Optimizer& optimizer : optimizers_)
    optimizer.core().skips_next_step = !std::isfinite(norm);
  if (std::isfinite(norm) && norm > max_norm) scale_gradients(max_norm / norm);
  return norm;
}

void OptimizerList::discard() const {
  for (Optimizer& optimizer : optimizers_) optimizer.discard();
}

void OptimizerList::scale_gradients(double factor) const {
  for (Optimizer& optimizer : optimizers_) optimizer.scale_gradients(factor);
}

void OptimizerList::scale_lr(double factor) const {
  for (Optimizer& optimizer : optimizers_) optimizer.scale_lr(factor);
}

}  // namespace heed::optim
