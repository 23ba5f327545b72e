// What the `augment` setting means.
#pragma once

#include <heed/datasets/augmentation.h>
#include <heed/datasets/word_vectors.h>

#include <optional>

#include "models/src/pipeline/settings.h"

namespace heed::models {

// With vectors, a word is replaced by one of its nearest neighbours among them.
datasets::Augmentation chosen_augmentation(const Settings& settings,
                                           const std::optional<datasets::WordVectors>& vectors);

// Adds normal noise that has `share` of the vectors' own mean square.
Tensor with_noise(const Tensor& words, double share);

}  // namespace heed::models
