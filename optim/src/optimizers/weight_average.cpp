#include <heed/core/creation.h>
#include <heed/optim/weight_average.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/elementwise.h"
#include "nn/internal/stored_state.h"

namespace heed::optim {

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
  for (const auto& [name, average] : averages_) {
    const kernels::View mean = detail::view(average);
    const kernels::View latest = detail::view(parameters_.at(name));
    kernels::with_float(mean.dtype, [&]<class T>() {
      const auto share = static_cast<T>(1 / total_weight_);
      kernels::map<T, T, T>(
          mean, [share](T old, T now) { return old + share * (now - old); }, mean, latest);
    });
  }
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

}  // namespace heed::optim
