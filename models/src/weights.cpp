#include "models/src/weights.h"

#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>

#include <cmath>

#include "core/kernels/machine_limits.h"
#include "models/src/model_files.h"

namespace heed::models {

namespace {

// The weights, and one copy as read from the file or packed for products.
constexpr Index copies_in_prediction = 2;
// The weights, their gradients, two averages, the best so far, and copies for products and files.
constexpr Index copies_in_training = 8;

}  // namespace

nn::Parameters parameters_for(const std::function<void(const nn::Scope&)>& build,
                              TrainingSeed seed) {
  const Index copies = seed ? copies_in_training : copies_in_prediction;
  const Index count = nn::count_parameters(build);
  const double needed = static_cast<double>(count) * static_cast<double>(copies * sizeof(float));
  if (const auto memory = static_cast<double>(kernels::available_memory()); needed > memory) {
    throw Error(
        "a model of {} parameters needs about {:.1f} GB of memory, and there is {:.1f} GB; "
        "choose smaller sizes",
        count, needed / 1e9, memory / 1e9);
  }
  return nn::Parameters({.seed = seed.value_or(0), .initialize = seed.has_value()});
}

void load_weights(nn::Parameters& parameters, const std::filesystem::path& folder) {
  parameters.load(folder / weights_file);
  const Tape unrecorded({.record = false});
  for (const auto& [name, weights] : parameters.state()) {
    if (!std::isfinite(sum(weights).item<double>())) {
      throw Error("{} is damaged: {} is not finite", (folder / weights_file).string(), name);
    }
  }
}

}  // namespace heed::models
