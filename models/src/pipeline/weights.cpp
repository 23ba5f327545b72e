#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>

#include <cmath>

#include "core/internal/element_source.h"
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

}  // namespace

nn::Parameters build_weights(const WeightSource& source,
                             const std::function<void(const nn::Scope&)>& build) {
  const auto* const seed = std::get_if<std::uint64_t>(&source);
  check_fits_memory(build, seed != nullptr ? copies_in_training : copies_in_prediction);
  if (const auto* file = std::get_if<const detail::InputFile*>(&source))
    return detail::open_parameters(**file, build);
  if (seed == nullptr) return detail::copy_parameters(std::get<NamedTensors>(source), build);
  nn::Parameters parameters({.seed = *seed});
  build(parameters.root());
  return parameters;
}

void ModelState::quantize() {
  parameters.quantize();
  int8 = true;
}

void ModelState::finish_loading(const std::filesystem::path& from, bool as_int8) {
  folder = from;
  const std::string file = from / weights_file;
  try {
    if (as_int8) quantize();
  } catch (const Error& error) {
    throw Error("{} cannot be used: {}", file, error.what());
  }
  detail::read_deferred(parameters.state());
  const Tape unrecorded({.record = false});
  for (const auto& [name, weights] : parameters.state()) {
    if (detail::quantized_source(weights) == nullptr && !std::isfinite(sum(weights).item<double>()))
      throw Error("{} is damaged: {} is not finite", file, name);
  }
}

}  // namespace heed::models
