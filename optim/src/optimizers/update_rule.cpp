// Running an UpdateRule for one parameter.
#include <heed/autograd/tape.h>
#include <heed/optim/update_rule.h>

#include <algorithm>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "optim/src/optimizers/optimizer_core.h"

namespace heed::optim {

Update::Update(const std::string& name, const Tensor& parameter, NamedTensors& state, double lr,
               double weight_decay, Index step)
    : name(name),
      weights(parameter.detach()),
      state(state),
      lr(lr),
      weight_decay(weight_decay),
      step(step),
      gradient_(detail::leaf_of(parameter)->gradient()) {}

// A rule may ask again while it holds the first answer, which `dense` would then copy.
const Tensor& Update::gradient() const {
  if (!dense_.defined()) dense_ = gradient_.dense();
  return dense_;
}

std::optional<SparseGradient> Update::sparse_gradient() const {
  if (dense_.defined()) return std::nullopt;
  gradient_.restore_sparsity();
  if (!gradient_.is_sparse()) return std::nullopt;
  const detail::Gradient::Rows& rows = gradient_.sparse();
  return SparseGradient{rows.rows, rows.values};
}

}  // namespace heed::optim

namespace heed::detail {
namespace {

// A state such as {"previous", weights} must not follow the weights, or another tensor of itself.
void make_state_its_own(NamedTensors& state) {
  for (auto& [name, tensor] : state) {
    if (!is_exclusive(tensor) || TensorAccess::slot(tensor).tracker) tensor = copied(tensor);
  }
}

bool has_layout(const NamedTensors& state, const std::vector<OptimizerCore::StateLayout>& layout) {
  return std::ranges::equal(state, layout, [](const auto& entry, const auto& first) {
    const Tensor& x = entry.second;
    return entry.first == first.name && x.defined() && x.shape() == first.shape &&
           x.dtype() == first.dtype;
  });
}

std::vector<OptimizerCore::StateLayout> layout_of_state(const NamedTensors& state) {
  std::vector<OptimizerCore::StateLayout> layout;
  layout.reserve(state.size());
  for (const auto& [name, tensor] : state) layout.push_back({name, tensor.shape(), tensor.dtype()});
  return layout;
}

std::string layout_text(const std::vector<OptimizerCore::StateLayout>& layout) {
  std::string text;
  for (const auto& [name, shape, dtype] : layout)
    text += fmt::format("{}{} {} {}", text.empty() ? "" : ", ", name, dtype, shape);
  return "{" + text + "}";
}

}  // namespace

// The reserved names are keys of the saved state.
void OptimizerCore::check_rule() const {
  if (rule.name.empty() || !rule.update)
    throw Error("Optimizer: an UpdateRule needs a name and an update");
  for (const char* reserved : {"lr", "weight_decay", "steps", "lr_scale", "schedule_factor"}) {
    if (rule.settings.contains(reserved))
      throw Error("{}: '{}' is the optimiser's own, and cannot be a setting", rule.name, reserved);
  }
  for (const auto& [name, value] : rule.settings) {
    if (std::isnan(value)) throw Error("{}: the setting '{}' is NaN", rule.name, name);
  }
}

void OptimizerCore::start_state(const std::string& name, Member& member) const {
  if (!rule.initial_state) return;
  const Tape paused({.record = false});
  try {
    member.state = rule.initial_state(member.weights.detach());
  } catch (const Error& error) {
    throw Error("{}: cannot train '{}': {}", rule.name, name, error.what());
  }
  for (const auto& [key, tensor] : member.state) {
    if (key == "steps" || key == "group_lr" || key == "group_weight_decay")
      throw Error("{}: '{}' is the optimiser's own, and cannot name a state", rule.name, key);
    if (!tensor.defined())
      throw Error("{}: the state '{}' of '{}' is undefined", rule.name, key, name);
  }
  make_state_its_own(member.state);
  member.layout = layout_of_state(member.state);
}

void OptimizerCore::run_rule(const std::string& name, Member& member, double factor) const {
  optim::Update update(
      name, member.weights, member.state, factor * member.group.lr.value_or(options.lr),
      member.group.weight_decay.value_or(options.weight_decay), ++*elements<Index>(member.steps));
  const std::uint64_t version = storage(member.weights).version();
  rule.update(update);
  if (!has_layout(member.state, member.layout)) {
    const std::string found = layout_text(layout_of_state(member.state));
    start_state(name, member);  // Saving and loading still need one that fits.
    throw Error("{}: the state of '{}' began as {}, and became {}; give all of it in initial_state",
                rule.name, name, layout_text(member.layout), found);
  }
  // A lazy step shares the state with the writes that it has postponed.
  if (const Storage& table = storage(member.weights);
      !table.postponed() || table.version() == version)
    make_state_its_own(member.state);

  const Tensor& result = update.weights;
  Tensor& weights = member.weights;
  if (!result.defined() || result.shape() != weights.shape() || result.dtype() != weights.dtype()) {
    throw Error("{}: the new weights of '{}' are {} {}, not {} {}", rule.name, name, result.dtype(),
                result.shape(), weights.dtype(), weights.shape());
  }
  const bool is_in_place = &storage(result) == &storage(weights) && result.is_contiguous() &&
                           element_offset(result) == element_offset(weights);
  if (!is_in_place) weights.assign(result);
}

}  // namespace heed::detail
