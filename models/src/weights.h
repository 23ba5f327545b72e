// A pipeline's weights, whatever its task.
#pragma once

#include <heed/nn/parameters.h>

namespace heed::models {

// The weights, and one copy as read from the file or packed for products.
inline constexpr Index copies_in_prediction = 2;
// The weights, their gradients, two averages, the best so far, and copies for products and files.
inline constexpr Index copies_in_training = 8;

// An error unless that many copies of the parameters that `build` would make fit in memory.
void check_fits_memory(const std::function<void(const nn::Scope&)>& build, Index copies);

// From a model's folder. Weights that are not finite are an error.
void load_weights(nn::Parameters& parameters, const std::filesystem::path& folder);

}  // namespace heed::models
