// Small recordings for tests to read.
#pragma once

#include <heed/datasets/audio.h>

#include <cmath>
#include <cstdint>
#include <numbers>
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

using Samples = std::vector<float>;  // At 8 kHz.

inline std::string wav_of_channels(const std::vector<Samples>& channels) {
  Samples frames;
  for (std::size_t i = 0; i < channels[0].size(); ++i) {
    for (const Samples& channel : channels) frames.push_back(channel[i]);
  }
  return wav(frames, 8000, channels.size());
}

inline Samples in_turn(const std::vector<Samples>& parts) {
  Samples whole;
  for (const Samples& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

inline Samples mixed(Samples sound, const Samples& added, float gain = 1) {
  for (std::size_t i = 0; i < sound.size(); ++i) sound[i] += gain * added[i];
  return sound;
}

inline Samples hiss(std::size_t length, float height) {
  Generator random(length);
  Samples sound(length);
  for (float& sample : sound) sample = height * (2 * random.uniform() - 1);
  return sound;
}

inline Samples hum(std::size_t length, float height) {
  Samples sound(length);
  for (std::size_t i = 0; i < length; ++i) {
    for (const int harmonic : {1, 2, 3})
      sound[i] += height / harmonic * std::sin(2 * std::numbers::pi * 50 * harmonic * i / 8000);
  }
  return sound;
}

// The harmonics of a voice, through a formant that glides between two frequencies.
inline Samples syllable(double from, double to, double pitch = 130, std::size_t length = 2400) {
  Samples sound(length);
  for (std::size_t i = 0; i < length; ++i) {
    const double formant = from + (to - from) * i / length;
    for (int harmonic = 1; harmonic * pitch < 3800; ++harmonic) {
      const double hertz = harmonic * pitch, distance = (hertz - formant) / 150;
      sound[i] +=
          0.1 / (1 + distance * distance) * std::cos(2 * std::numbers::pi * hertz * i / 8000);
    }
  }
  return sound;
}

}  // namespace heed::testing
