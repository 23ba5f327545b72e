// Whether a recording's channels are in opposite phase, so that their average would lose the sound.
#pragma once

#include <heed/core/dtype.h>

#include <optional>
#include <span>
#include <vector>

namespace heed::datasets::detail {

class Cancellation {
 public:
  explicit Cancellation(Index channels) : powers_(channels + 1) {}

  // The next [frames, channels]: about a syllable or less.
  void add(std::span<const float> block);
  // The channel to take in place of the average, if that cancels.
  std::optional<Index> strongest_channel_if_cancelled() const;

 private:
  // Sums over the blocks. In `weighted`, each counts by the power of all its channels.
  struct Power {
    double plain = 0, weighted = 0;
  };

  std::vector<Power> powers_;  // Of each channel, and then of their sum.
  double weights_ = 0;
  Index blocks_ = 0;
};

}  // namespace heed::datasets::detail
