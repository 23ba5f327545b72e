// Features of the speech alone, and the same speech as it would be in a noisy room.
#include <heed/core/creation.h>
#include <heed/datasets/audio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "datasets/src/audio/voice_activity.h"

namespace heed::datasets {
namespace {

constexpr Index voice_bands = speech_log_mel.bands;

// feature = (ln(power / level + floor) - centre) / spread, which is about 0 +- 1 for speech. The
// floor is 55 dB down. Saved speech models rely on these.
constexpr float feature_floor = 3e-6F, feature_centre = -7.5F, feature_spread = 2.75F;

// A run of so many equal samples is digital silence, perhaps with a DC offset.
constexpr Index shortest_digital_silence = 16;

constexpr Index most_added_frames = 40;  // On each side.
constexpr Index noise_frames = 1000;

using Powers = std::vector<float>;  // [frames, bands]
using Spectrum = std::array<float, voice_bands>;

// Past any digital silence.
template <class Iterator>
Iterator first_sound(Iterator begin, Iterator end) {
  const Iterator change = std::find_if(begin, end, [&](float sample) { return sample != *begin; });
  return std::find_if(change - begin >= shortest_digital_silence ? change : begin, end,
                      [](float sample) { return sample != 0; });
}

// Digital silence at the ends would shift the frames, and an offset would click there once it is
// resampled.
Audio centred_sound(const Audio& audio) {
  const auto begin = first_sound(audio.samples.begin(), audio.samples.end());
  const auto end = first_sound(audio.samples.rbegin(), std::make_reverse_iterator(begin)).base();
  Audio sound{{begin, end}, audio.sample_rate};
  const double offset = std::accumulate(begin, end, 0.0) / std::max<Index>(1, end - begin);
  if (!std::isfinite(offset)) return audio;  // For `log_mel` to name the sample.
  for (float& sample : sound.samples) sample -= offset;
  return sound;
}

// With the greatest at 1.
Powers mel_powers(const Audio& audio) {
  Powers powers = log_mel(audio, speech_log_mel).to_vector<float>();
  const float greatest = std::ranges::max(powers);
  for (float& power : powers) power = std::exp(power - greatest);
  return powers;
}

// The mean power of a frame, with each weighted by its amplitude, so that pauses do not count.
double speech_level(const Powers& powers) {
  double sum = 0, weights = 0;
  for (auto frame = powers.begin(); frame != powers.end(); frame += voice_bands) {
    const double power = std::accumulate(frame, frame + voice_bands, 0.0);
    sum += power * std::sqrt(power);
    weights += std::sqrt(power);
  }
  return weights > 0 ? sum / weights : 1;
}

Tensor features_of_speech(const Powers& all) {
  Powers values;
  for (const Index t : detail::frames_of_speech(all))
    values.insert(values.end(), all.begin() + t * voice_bands, all.begin() + (t + 1) * voice_bands);
  const auto level = static_cast<float>(speech_level(values));
  for (float& value : values)
    value = (std::log(value / level + feature_floor) - feature_centre) / feature_spread;
  return tensor(values, {std::ssize(values) / voice_bands, voice_bands});
}

float power_in(float feature) {
  return std::max(0.0F, std::exp(feature * feature_spread + feature_centre) - feature_floor);
}

double uniform_between(double low, double high, Generator& random) {
  return low + (high - low) * random.uniform();
}

// How the power of noise varies about its mean, which is 1 in each band.
Powers noise_fluctuations() {
  constexpr Index rate = 8000;
  Generator random(0);
  Audio hiss{std::vector<float>((noise_frames + 2) * rate / 100), rate};
  for (float& sample : hiss.samples) sample = uniform_between(-1, 1, random);
  Powers powers = mel_powers(hiss);
  Spectrum sums{};
  for (std::size_t i = 0; i < powers.size(); ++i) sums[i % voice_bands] += powers[i];
  for (std::size_t i = 0; i < powers.size(); ++i) powers[i] *= noise_frames / sums[i % voice_bands];
  return powers;
}

// `tilt` is the dB from the lowest band to the highest, and `total` the dB of all together.
Spectrum random_spectrum(double tilt, double total, Generator& random) {
  const double ripple = uniform_between(0, 6, random), turns = uniform_between(0.5, 4, random);
  const double phase = random.uniform();
  Spectrum spectrum{};
  for (Index band = 0; band < voice_bands; ++band) {
    const double place = band / (voice_bands - 1.0);
    const double wave = std::sin(2 * std::numbers::pi * (turns * place + phase));
    spectrum[band] = std::pow(10, (tilt * place + ripple * wave) / 10);
  }
  const double sum = std::accumulate(spectrum.begin(), spectrum.end(), 0.0);
  for (float& power : spectrum) power *= std::pow(10, total / 10) / sum;
  return spectrum;
}

}  // namespace

Tensor voice_features(const Audio& audio, Index sample_rate) {
  return features_of_speech(mel_powers(resampled(centred_sound(audio), sample_rate)));
}

Tensor with_noise(const Tensor& features, Generator& random) {
  if (!features.defined() || features.rank() != 2 || features.dtype() != DType::f32 ||
      features.size(1) != voice_bands) {
    throw Error("with_noise: expected f32 [frames, {}], not {} {}", voice_bands, features.dtype(),
                features.shape());
  }
  if (features.size(0) == 0) return features;
  const Index reach = random.below(2) * most_added_frames + 1;
  const Index before = random.below(reach), after = random.below(reach);
  const Index frames = before + features.size(0) + after;
  Powers powers(frames * voice_bands);
  std::ranges::transform(features.to_vector<float>(), powers.begin() + before * voice_bands,
                         power_in);

  // From a rumble to brighter than white noise. The speech is at 0 dB.
  const double tilt = uniform_between(-35, 15, random);
  const Spectrum noise = random_spectrum(tilt, uniform_between(-40, -7, random), random);
  Spectrum hum{};
  if (random.below(3) == 0) {
    const double fall = uniform_between(-200, -40, random);
    hum = random_spectrum(fall, uniform_between(-25, 0, random), random);
  }
  static const Powers fluctuations = noise_fluctuations();
  const Index start = random.below(noise_frames);
  for (Index t = 0; t < frames; ++t) {
    const Index row = (start + t) % noise_frames * voice_bands;
    for (Index band = 0; band < voice_bands; ++band)
      powers[t * voice_bands + band] += noise[band] * fluctuations[row + band] + hum[band];
  }
  const Tensor noisy = features_of_speech(powers);
  return noisy.size(0) > 0 ? noisy : features;
}

}  // namespace heed::datasets
