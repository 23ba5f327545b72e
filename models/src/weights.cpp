#include "models/src/weights.h"

#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>

#include <cmath>

#include "core/kernels/machine_limits.h"
#include "models/src/model_files.h"

namespace heed::models {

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
