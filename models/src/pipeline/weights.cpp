#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>

#include <cmath>

#include "core/kernels/machine_limits.h"
#include "models/src/pipeline/model_state.h"

namespace heed::models {

namespace {

// The weights, and one copy as read from the file or packed for products.
constexpr Index copies_in_prediction = 2;
// The weights, their gradients, two averages, the best so far, and copies for products and files.
constexpr Index copies_in_training = 8;

void check_fits_memory(const std::function<void(const nn::Scope&)>& build, Index copies) {
  const Index count = nn::count_parameters(build);
  const double needed = static_cast<double>(count) * static_cast<double>(copies * sizeof(float));
  if (const auto memory = static_cast<double>(kernels::available_memory()); needed > memory) {
    throw Error(
        "a model of {} parameters needs about {:.1f} GB of memory, and there is {:.1f} GB; "
        "choose smaller sizes",
        count, needed / 1e9, memory / 1e9);
  }
}

void check_finite(const nn::Parameters& parameters, const std::filesystem::path& file) {
  const Tape unrecorded({.record = false});
  for (const auto& [name, weights] : parameters.state()) {
    if (!std::isfinite(sum(weights).item<double>()))
      throw Error("{} is damaged: {} is not finite", file.string(), name);
  }
}

}  // namespace

nn::Parameters build_weights(const WeightSource& source,
                             const std::function<void(const nn::Scope&)>& build) {
  if (const auto* file = std::get_if<const detail::InputFile*>(&source)) {
    check_fits_memory(build, copies_in_prediction);
    nn::Parameters parameters = nn::load_parameters(**file, build);
    check_finite(parameters, (*file)->path());
    return parameters;
  }
  const auto* const given = std::get_if<NamedTensors>(&source);
  check_fits_memory(build, given != nullptr ? copies_in_prediction : copies_in_training);
  nn::Parameters parameters({.seed = given != nullptr ? 0 : std::get<std::uint64_t>(source)});
  build(parameters.root());
  if (given != nullptr) parameters.load_state(*given);
  return parameters;
}

}  // namespace heed::models
