// The settings of a model whose sources are recordings, and the features that they choose.
#pragma once

#include <heed/datasets/pair_loader.h>
#include <heed/models/train_options.h>

#include "models/src/pipeline/settings.h"

namespace heed::models {

struct Listening {
  void declare(SettingList& list);
  void check() const;
  // Replaces each "auto". The rest needs that done. Every rank must call it.
  void adapt_to(const datasets::PairDataset& train, const RunOptions& run, bool began_in_release_1);

  // [frames, bands], with no frames if nothing is said.
  Tensor features(const datasets::Audio& audio) const;
  void configure(datasets::PairLoaderOptions& options) const;
  std::string frames_in_words() const;

  Auto<Index> sample_rate;
  Auto<bool> trims_silence;
  Auto<double> noise;
  datasets::MaskOptions masks{.time_masks = 1, .frequency_masks = 1};
};

}  // namespace heed::models
