// A recording may be cut so close to its words that it has no background, or be nothing else, so
// energy alone cannot tell. What marks speech is that the shape of its spectrum changes: hiss, hum
// and a fan keep theirs, even while they swell or fade.
//
// Saved speech models rely on every number here.
#include "datasets/src/audio/voice_activity.h"

#include <heed/datasets/audio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace heed::datasets::detail {
namespace {

// The power of noise varies too much within one mel band, so several are added up.
constexpr Index bands_per_group = 4;
constexpr Index band_groups = speech_log_mel.bands / bands_per_group;

// In frames, on each side. The median removes clicks, and the mean calms what is left.
constexpr Index median_reach = 3, mean_reach = 2;
constexpr Index margin_frames = 8;

// In dB below the loudest frame.
constexpr float faintest_speech = 30, faintest_audible = 40, faintest_group = 60;

// The noise floor is this quantile of each group's levels.
constexpr double noise_quantile = 0.2;
// In dB over the noise floor: how far some group rises in an active frame, and the standard
// deviation of the groups' rises in speech. In a short recording the floor may be speech itself,
// and noise has fewer chances to stray.
constexpr float least_rise = 6, least_contrast = 3.2F, least_contrast_if_short = 2.5F;
constexpr Index short_recording_frames = 100;

using Track = std::vector<float>;  // A level in dB for each frame.

float decibels(float power) { return 10 * std::log10(std::max(power, 1e-30F)); }

// `summary` of the frames within Reach of each, with the track mirrored at its ends.
template <Index Reach>
Track filtered(const Track& track, const auto& summary) {
  const Index last = std::ssize(track) - 1;
  Track result(track.size());
  std::array<float, 2 * Reach + 1> window{};
  for (Index t = 0; t <= last; ++t) {
    for (Index i = -Reach; i <= Reach; ++i)
      window[i + Reach] = track[std::max<Index>(0, last - std::abs(last - std::abs(t + i)))];
    result[t] = summary(window);
  }
  return result;
}

float quantile_of(std::span<float> values, double share) {
  const auto place = values.begin() + static_cast<Index>(share * values.size());
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

Track without_clicks(const Track& track) {
  return filtered<median_reach>(track, [](auto& window) { return quantile_of(window, 0.5); });
}

Track smoothed(const Track& track) {
  return filtered<mean_reach>(without_clicks(track), [](const auto& window) {
    return std::accumulate(window.begin(), window.end(), 0.0F) / window.size();
  });
}

float level_of(std::span<const float> powers, Index frame, Index first_band, Index bands) {
  const auto part = powers.subspan(frame * speech_log_mel.bands + first_band, bands);
  return decibels(std::accumulate(part.begin(), part.end(), 0.0F));
}

// For each of `frames`, how far each group is over its noise floor among them.
std::vector<std::array<float, band_groups>> rises_over_noise(std::span<const float> powers,
                                                             const std::vector<Index>& frames,
                                                             float lowest_level) {
  std::vector<std::array<float, band_groups>> rises(frames.size());
  Track track(frames.size());
  for (Index group = 0; group < band_groups; ++group) {
    std::ranges::transform(frames, track.begin(), [&](Index t) {
      return std::max(lowest_level, level_of(powers, t, group * bands_per_group, bands_per_group));
    });
    const Track levels = track = smoothed(track);
    const float noise_floor = quantile_of(track, noise_quantile);
    for (std::size_t i = 0; i < frames.size(); ++i) rises[i][group] = levels[i] - noise_floor;
  }
  return rises;
}

float standard_deviation(std::span<const float> values) {
  const float mean = std::accumulate(values.begin(), values.end(), 0.0F) / values.size();
  float squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / values.size());
}

// Active frames with no more than two margins between any and the next.
struct Stretch {
  Index first = 0, last = 0;
  bool has_speech = false;
};

}  // namespace

std::vector<Index> frames_of_speech(std::span<const float> powers) {
  const Index frames = std::ssize(powers) / speech_log_mel.bands;
  if (frames == 0) return {};
  Track levels(frames);
  for (Index t = 0; t < frames; ++t) levels[t] = level_of(powers, t, 0, speech_log_mel.bands);
  const float loudest = std::ranges::max(without_clicks(levels));
  const auto is_audible = [&](Index t) { return levels[t] > loudest - faintest_audible; };

  // Silence that an editor or a noise gate has put in says nothing of the room's noise.
  std::vector<Index> audible;
  for (Index t = 0; t < frames; ++t) {
    if (is_audible(t)) audible.push_back(t);
  }
  const auto rises = rises_over_noise(powers, audible, loudest - faintest_group);
  const float contrast =
      std::ssize(audible) <= short_recording_frames ? least_contrast_if_short : least_contrast;

  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < audible.size(); ++i) {
    const Index t = audible[i];
    const bool is_speech =
        standard_deviation(rises[i]) > contrast && levels[t] > loudest - faintest_speech;
    if (!is_speech && std::ranges::max(rises[i]) < least_rise) continue;
    if (stretches.empty() || t - stretches.back().last > 2 * margin_frames)
      stretches.push_back({.first = t});
    stretches.back().last = t;
    stretches.back().has_speech |= is_speech;
  }

  std::vector<Index> kept;
  for (const Stretch& stretch : stretches) {
    if (!stretch.has_speech) continue;
    const Index end = std::min(frames, stretch.last + margin_frames + 1);
    for (Index t = std::max<Index>(0, stretch.first - margin_frames); t < end; ++t) {
      if (!kept.empty() || is_audible(t)) kept.push_back(t);
    }
  }
  while (!kept.empty() && !is_audible(kept.back())) kept.pop_back();
  return kept;
}

}  // namespace heed::datasets::detail
