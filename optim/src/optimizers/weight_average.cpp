#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/optim/weight_average.h>

#include <algorithm>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/elementwise.h"
#include "nn/internal/stored_state.h"

namespace heed::optim {
namespace {

void move_towards(const Tensor& average, const Tensor& latest, double share) {
  const kernels::View mean = detail::view(average);
  kernels::with_float(mean.dtype, [&]<class T>() {
    kernels::map<T, T, T>(
        mean, [part = static_cast<T>(share)](T old, T now) { return old + part * (now - old); },
        mean, detail::view(latest));
  });
}

// The length of the scope, with its last dot, that all the names start with.
std::size_t common_scope_length(const NamedTensors& tensors) {
  const std::string &first = tensors.begin()->first, &last = tensors.rbegin()->first;
  const std::string_view common(first.begin(), std::ranges::mismatch(first, last).in1);
  return common.rfind('.') + 1;
}

// Each target with its source.
std::vector<std::pair<Tensor, Tensor>> paired_by_name(const char* op, const NamedTensors& targets,
                                                      const NamedTensors& sources) {
  if (targets.empty() || targets.size() != sources.size()) {
    throw Error("{}: there are {} sources and {} targets; all() leaves out what is frozen", op,
                sources.size(), targets.size());
  }
  const std::string scope = sources.begin()->first.substr(0, common_scope_length(sources));
  const std::size_t skipped = common_scope_length(targets);
  std::vector<std::pair<Tensor, Tensor>> pairs;
  for (const auto& [name, target] : targets) {
    const auto source =
        targets.size() == 1 ? sources.begin() : sources.find(scope + name.substr(skipped));
    if (source == sources.end()) throw Error("{}: the target '{}' has no source", op, name);
    detail::check_same_dtype(op, target, source->second);
    detail::check_shape(op, name.c_str(), target, source->second.shape());
    detail::check_writable(op, target);
    pairs.emplace_back(target, source->second);
  }
  return pairs;
}

}  // namespace

WeightAverage::WeightAverage(const NamedTensors& parameters, const WeightAverageOptions& options)
    : parameters_(parameters), options_(options) {
  if (parameters.empty()) throw Error("WeightAverage: there are no parameters");
  for (const auto& [name, tensor] : parameters) detail::check_floating("WeightAverage", tensor);
  detail::check_fraction("WeightAverage", "decay", options.decay);
  detail::check_positive("WeightAverage", "every", options.every);
}

void WeightAverage::update() {
  if (swapped_) throw Error("WeightAverage: update while swapped; swap back before training on");
  if (++calls_ % options_.every != 0 || calls_ <= options_.after) return;
  total_weight_ = options_.decay * total_weight_ + 1;
  if (averages_.empty()) {
    averages_ = detail::snapshot(parameters_);
    return;
  }
  for (const auto& [name, average] : averages_)
    move_towards(average, parameters_.at(name), 1 / total_weight_);
}

void WeightAverage::swap() {
  for (auto& [name, average] : averages_) {
    Tensor& parameter = parameters_.at(name);
    Tensor current = detail::copied(parameter);
    parameter.assign(average);
    average = std::move(current);
  }
  swapped_ = !swapped_;
}

NamedTensors WeightAverage::snapshot() const {
  if (swapped_) throw Error("WeightAverage: its state is not whole while swapped; swap back first");
  NamedTensors state = detail::snapshot(averages_.empty() ? parameters_ : averages_);
  state[":calls"] = tensor(calls_);
  state[":total_weight"] = tensor(total_weight_);
  return state;
}

void WeightAverage::load_state(const NamedTensors& state) {
  NamedTensors loaded = snapshot();
  detail::restore(loaded, state, "load_state: the average's state");
  calls_ = loaded.extract(":calls").mapped().item<Index>();
  total_weight_ = loaded.extract(":total_weight").mapped().item<double>();
  averages_ = total_weight_ > 0 ? std::move(loaded) : NamedTensors();
}

void polyak_update(const NamedTensors& sources, const NamedTensors& targets, double tau) {
  detail::check_fraction("polyak_update", "tau", tau);
  const Tape paused({.record = false});
  for (auto& [target, source] : paired_by_name("polyak_update", targets, sources)) {
    if (tau == 1 || !is_floating(target.dtype())) {
      target.assign(source);
    } else {
      const Tensor moved = detail::copied(target);
      move_towards(moved, source, tau);
      target.assign(moved);
    }
  }
}

}  // namespace heed::optim
