// The settings `augment` and `augment_rate`, and what they mean.
#pragma once

#include <heed/datasets/augmentation.h>
#include <heed/datasets/word_vectors.h>

#include "models/src/pipeline/settings.h"

namespace heed::models {

struct Augment {
  void declare(SettingList& list);
  // With vectors, a word is replaced by one of its nearest neighbours among them.
  datasets::Augmentation of_tokens(const std::optional<datasets::WordVectors>& vectors) const;

  bool deletes = false, swaps = false, replaces = false;
  bool shuffles = false, reverses = false, crops = false, adds_noise = false;
  double rate = 0.1;
};

// Adds normal noise that has `share` of the vectors' own mean square.
Tensor with_noise(const Tensor& words, double share);

}  // namespace heed::models
