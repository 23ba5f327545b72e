// A model's weights, whatever its task.
#pragma once

#include <heed/core/detail/files.h>
#include <heed/nn/parameters.h>

#include <variant>

namespace heed::models {

// The seed of a model that will be trained, the file of a saved one, or weights to copy.
using WeightSource = std::variant<std::uint64_t, const detail::InputFile*, NamedTensors>;

// What `build` creates; it is called twice. An error if the weights are not finite, or would not
// fit in memory with the copies that training or prediction makes.
nn::Parameters build_weights(const WeightSource& source,
                             const std::function<void(const nn::Scope&)>& build);

}  // namespace heed::models
