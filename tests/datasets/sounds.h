// Small recordings for tests to read.
#pragma once

#include <heed/datasets/audio.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/catch.h"

namespace heed::testing {

inline bool has_audio() {
  if (!datasets::can_read_audio()) WARN("skipped: built without libsndfile or KISS FFT");
  return datasets::can_read_audio();
}

// A WAV file of floats. `samples` is [frames, channels].
inline std::string wav(const std::vector<float>& samples, std::uint32_t rate = 8000,
                       std::uint32_t channels = 1) {
  const auto word = [](std::uint32_t value) {
    return std::string(reinterpret_cast<const char*>(&value), 4);
  };
  std::string data;
  if (!samples.empty())
    data.assign(reinterpret_cast<const char*>(samples.data()), 4 * samples.size());
  return "RIFF" + word(36 + data.size()) + "WAVEfmt " + word(16) + word(3 | channels << 16) +
         word(rate) + word(4 * channels * rate) + word(4 * channels | 32 << 16) + "data" +
         word(data.size()) + data;
}

}  // namespace heed::testing
