#include <heed/optim/weight_average.h>

#include "core/kernels/checks.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/stored_state.h"
#include "core/kernels/tensor_access.h"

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
  if (++calls_ % options_.every != 0) return;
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

}  // namespace heed::optim
