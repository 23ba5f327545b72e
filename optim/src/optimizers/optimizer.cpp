#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/optim/optimizer_list.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/profiler.h"
#include "optim/src/optimizers/optimizer_core.h"

namespace heed::detail {

void OptimizerCore::check_rates(const optim::GroupOptions& rates) const {
  check_not_negative(rule.name.c_str(), "lr", rates.lr.value_or(0));
  check_not_negative(rule.name.c_str(), "weight_decay", rates.weight_decay.value_or(0));
}

void OptimizerCore::check_not_rebound() const {
  for (const auto& [name, member] : members) {
    const Tensor& gradient = member.gradient().shared();
    if (member.has_gradient() && gradient.defined() && storage(gradient).was_rebound) {
      throw Error(
          "{}: `*=` or the like on the grad() of '{}' made a new tensor, and did not change the "
          "gradient; use w.grad().assign(g) to change it, or write g = g * x to leave it",
          rule.name, name);
    }
  }
}

void OptimizerCore::check_step() const {
  check_not_rebound();
  for (const auto& [name, member] : members) {
    if (!member.weights.requires_grad()) continue;
    if (member.gradient().empty() && !options.allow_unused) {
      throw Error(
          "{}: '{}' got no gradient; run tape.backward first, or if the loss does not use it, "
          "freeze it or set `allow_unused`",
          rule.name, name);
    }
    if (member.leaf().has_leftovers()) {
      throw Error(
          "{}: the gradient of '{}' includes a pass left over from another optimiser's step; call "
          "discard() before this optimiser's own backward pass, or keep_gradients() if the passes "
          "are meant to add up",
          rule.name, name);
    }
  }

  for (const auto& [name, tensor] : left_out) {
    if (tensor.has_grad() && !leaf_of(tensor)->has_optimizer()) {
      throw Error(
          "{}: '{}' was frozen when this optimiser was built, so nothing applies its gradient; "
          "call add_group with it, or freeze it again",
          rule.name, name);
    }
  }

  if (!schedule_is_unchecked) return;
  const auto last_step = steps.item<Index>() - 1;
  if (const double factor = schedule_factor(last_step); !is_same_setting(*last_factor, factor)) {
    throw Error(
        "{}: the loaded state had a schedule whose factor at step {} was {}, and it is now {}; "
        "give "
        "it the same schedule, or call set_schedule after loading to change it",
        rule.name, last_step, *last_factor, factor);
  }
}

bool OptimizerCore::has_trainable() const {
  return std::ranges::any_of(
      members, [](const auto& named) { return named.second.weights.requires_grad(); });
}

double OptimizerCore::schedule_factor(Index step) const {
  const double factor = schedule ? schedule(step) : 1;
  check_not_negative(rule.name.c_str(), "the schedule's factor", factor);
  return factor;
}

void OptimizerCore::apply_gradients(double scheduled) {
  const kernels::Profiler::Scope timed(rule.name.c_str());
  const Tape paused({.record = false});
  const double factor = scheduled * lr_scale.item<double>();
  for (auto& [name, member] : members) {
    if (member.has_gradient()) run_rule(name, member, factor);
  }
  ++*elements<Index>(steps);
  last_factor = schedule ? std::optional(scheduled) : std::nullopt;
  schedule_is_unchecked = false;
}

void OptimizerCore::end_interval(StepInterval::State outcome) {
  std::exchange(interval, std::make_shared<StepInterval>())->state = outcome;
  for (const auto& [name, member] : members) {
    member.leaf().clear_grad();
    member.leaf().join(interval);
  }
  skips_next_step = false;
}

}  // namespace heed::detail

namespace heed::optim {
namespace {

// Those of the same models as `parameters`.
NamedTensors frozen_beside(const NamedTensors& parameters) {
  std::set<std::shared_ptr<const NamedTensors>> models;
  for (const auto& [name, tensor] : parameters) {
    if (auto model = detail::leaf_of(tensor)->model.lock()) models.insert(std::move(model));
  }
  NamedTensors frozen;
  for (const auto& model : models) {
    for (const auto& [name, tensor] : *model) {
      if (detail::leaf_of(tensor) != nullptr && !tensor.requires_grad())
        frozen.emplace(name, tensor);
    }
  }
  return frozen;
}

}  // namespace

Optimizer::Optimizer(const NamedTensors& parameters, UpdateRule rule,
                     const OptimizerOptions& options)
    : core_(std::make_unique<detail::OptimizerCore>(std::move(rule), options)) {
  core_->check_rule();
  core_->check_rates({options.lr, options.weight_decay});
  add_group(parameters);
}

Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

detail::OptimizerCore& Optimizer::core() const {
  if (!core_) throw Error("Optimizer: this object has been moved from");
  return *core_;
}

void Optimizer::add_group(const NamedTensors& parameters, const GroupOptions& options) {
  const char* kind = core().rule.name.c_str();
  if (parameters.empty()) {
    throw Error("{}: there are no parameters to train; build the model before the optimiser", kind);
  }
  core().check_rates(options);
  auto members = core().members;
  std::map<const detail::Leaf*, std::string>
      names;  // A tied tensor is one member, whatever its name.
  for (const auto& [name, member] : members) names[detail::leaf_of(member.weights)] = name;

  for (const auto& [name, tensor] : parameters) {
    if (detail::leaf_of(tensor) == nullptr || !tensor.is_contiguous()) {
      throw Error("{}: '{}' is not a parameter or a contiguous with_grad() tensor", kind, name);
    }
    const auto [known, is_new] = names.emplace(detail::leaf_of(tensor), name);
    if (is_new && members.contains(name))
      throw Error("{}: two different tensors are named '{}'", kind, name);
    auto& member = members[known->second];
    if (options.lr) member.group.lr = options.lr;
    if (options.weight_decay) member.group.weight_decay = options.weight_decay;
    if (!is_new) continue;
    detail::check_writable(kind, tensor);
    member.weights = tensor;
    core().start_state(name, member);
  }
  for (const auto& [name, member] : members) {
    if (!core().members.contains(name)) member.leaf().join(core().interval);
  }
  core().members = std::move(members);
  core().left_out.merge(frozen_beside(parameters));
}

bool Optimizer::step() { return OptimizerList(*this).step(); }

void Optimizer::discard() { core().end_interval(detail::StepInterval::State::discarded); }

void Optimizer::keep_gradients() {
  for (const auto& [name, member] : core().members) member.leaf().keep_leftovers();
}

double Optimizer::clip_grad_norm(double max_norm) {
  return OptimizerList(*this).clip_grad_norm(max_norm);
}

void Optimizer::scale_gradients(double factor) {
  core().check_not_rebound();
  for (const auto& [name, member] : core().members) {
    if (!member.has_gradient()) continue;
    const kernels::View values = detail::view(member.gradient().values());
    kernels::with_float(values.dtype, [&]<class T>() {
      kernels::map<T, T>(
          values, [factor](T value) { return factor * value; }, values);
    });
  }
}

void Optimizer::set_schedule(Schedule schedule) {
  core().schedule = std::move(schedule);
  core().last_factor.reset();
  core().schedule_is_unchecked = false;
}

const Schedule& Optimizer::schedule() const { return core().schedule; }

NamedTensors Optimizer::parameters() const {
  NamedTensors tensors;
  for (const auto& [name, member] : core().members) tensors.emplace(name, member.weights);
  return tensors;
}

void Optimizer::scale_lr(double factor) {
  detail::check_not_negative("scale_lr", "the factor", factor);
  *detail::elements<double>(core().lr_scale) *= factor;
}

double Optimizer::lr() const {
  return core().options.lr * (core().schedule_factor(steps()) * core().lr_scale.item<double>());
}

Index Optimizer::steps() const { return core().steps.item<Index>(); }

}  // namespace heed::optim
