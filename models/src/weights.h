// A pipeline's weights, whatever its task.
#pragma once

#include <heed/nn/parameters.h>

#include <optional>

namespace heed::models {

// The seed of the first weights of a model to be trained; none for one that will be loaded.
using TrainingSeed = std::optional<std::uint64_t>;

// Empty parameters for `build`. An error unless they would fit in memory, with the copies that
// training or prediction makes.
nn::Parameters parameters_for(const std::function<void(const nn::Scope&)>& build,
                              TrainingSeed seed);

// From a model's folder. Weights that are not finite are an error.
void load_weights(nn::Parameters& parameters, const std::filesystem::path& folder);

}  // namespace heed::models
