#include <heed/core/creation.h>
#include <heed/datasets/audio.h>

#ifdef HEED_HAS_AUDIO
#include <kiss_fftr.h>
#endif

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "datasets/src/audio/sound_file.h"

namespace heed::datasets {
namespace {

// The resampler passes 91% of the lower rate's band, and stops nearly all that lies beyond it.
constexpr Index sinc_crossings = 32;  // On each side.
constexpr Index sinc_steps = 256;     // Of the table, between two crossings.
constexpr double sinc_cutoff = 0.96;

// The bands stop short of the edge, where every resampler and microphone differs.
constexpr double lowest_mel_hertz = 20;
constexpr double highest_mel_share = 0.95;
constexpr double power_floor_share = 1e-7;
constexpr double silent_power = 1e-30;

// One side of a Hann-windowed sinc, and a zero to interpolate towards.
std::vector<float> sinc_table() {
  std::vector<float> table(sinc_crossings * sinc_steps + 2);
  table[0] = 1;
  for (Index i = 1; i < sinc_crossings * sinc_steps; ++i) {
    const double x = std::numbers::pi * i / sinc_steps;
    table[i] = std::sin(x) / x * (0.5 + 0.5 * std::cos(x / sinc_crossings));
  }
  return table;
}

// The power in each of `size / 2 + 1` bins.
class PowerSpectrum {
 public:
#ifdef HEED_HAS_AUDIO
  explicit PowerSpectrum(Index size) : bins_(size / 2 + 1) {
    std::size_t bytes = 0;
    kiss_fftr_alloc(size, 0, nullptr, &bytes);
    memory_.resize(bytes);
    plan_ = kiss_fftr_alloc(size, 0, memory_.data(), &bytes);
  }

  void operator()(const std::vector<float>& frame, std::vector<double>& power) {
    kiss_fftr(plan_, frame.data(), bins_.data());
    std::transform(bins_.begin(), bins_.end(), power.begin(), [](kiss_fft_cpx bin) {
      return static_cast<double>(bin.r) * bin.r + static_cast<double>(bin.i) * bin.i;
    });
  }

 private:
  std::vector<kiss_fft_cpx> bins_;
  std::vector<char> memory_;
  kiss_fftr_cfg plan_;
#else
  explicit PowerSpectrum(Index) { detail::require_audio(); }
  void operator()(const std::vector<float>&, std::vector<double>&) {}
#endif
};

// A triangle over some of the spectrum's bins.
struct MelBand {
  Index first_bin = 0;
  std::vector<double> weights = {};
};

std::vector<MelBand> mel_bands(Index count, Index size, Index sample_rate) {
  const auto mel = [](double hertz) { return std::log1p(hertz / 700); };
  const double low = mel(lowest_mel_hertz), high = mel(highest_mel_share * sample_rate / 2);
  std::vector<MelBand> bands(count);
  for (Index bin = 0; bin <= size / 2; ++bin) {
    // Band b peaks at place b, so a bin lies under two at most.
    const double place =
        (mel(1.0 * bin * sample_rate / size) - low) / (high - low) * (count + 1) - 1;
    const auto below = static_cast<Index>(std::floor(place));
    for (const Index band : {below, below + 1}) {
      if (band < 0 || band >= count) continue;
      if (bands[band].weights.empty()) bands[band].first_bin = bin;
      bands[band].weights.push_back(1 - std::abs(place - band));
    }
  }
  return bands;
}

Index samples_for(std::string_view option, double seconds, Index sample_rate) {
  if (!(seconds * sample_rate >= 2 && seconds <= 1)) {
    throw Error("log_mel: {} must be from two samples to 1 second, not {}", option, seconds);
  }
  return std::llround(seconds * sample_rate);
}

}  // namespace

Audio resampled(const Audio& audio, Index sample_rate) {
  detail::check_sample_rate("resampled", audio.sample_rate);
  detail::check_sample_rate("resampled", sample_rate);
  if (sample_rate == audio.sample_rate) return audio;

  static const std::vector<float> table = sinc_table();
  const Index count = std::ssize(audio.samples);
  const double stride = static_cast<double>(audio.sample_rate) / sample_rate;
  const double scale = sinc_cutoff / std::max(1.0, stride);  // Crossings in one input sample.
  const double reach = sinc_crossings / scale;
  std::vector<float> samples((count * sample_rate + audio.sample_rate - 1) / audio.sample_rate);
  for (Index i = 0; i < std::ssize(samples); ++i) {
    const double centre = i * stride;
    const Index last = std::min<Index>(count - 1, centre + reach);
    double sum = 0;
    for (Index j = std::max<Index>(0, std::ceil(centre - reach)); j <= last; ++j) {
      const double place = std::abs(j - centre) * scale * sinc_steps;
      const auto step = static_cast<Index>(place);
      sum += audio.samples[j] * (table[step] + (place - step) * (table[step + 1] - table[step]));
    }
    samples[i] = sum * scale;
  }
  return {std::move(samples), sample_rate};
}

Tensor log_mel(const Audio& audio, const LogMelOptions& options) {
  detail::check_sample_rate("log_mel", audio.sample_rate);
  if (options.bands < 1 || options.bands > 1024) {
    throw Error("log_mel: bands must be from 1 to 1024, not {}", options.bands);
  }
  const Index window = samples_for("window_seconds", options.window_seconds, audio.sample_rate);
  const Index hop = samples_for("hop_seconds", options.hop_seconds, audio.sample_rate);
  const Index count = std::ssize(audio.samples);
  double peak = 1;  // Dividing by it keeps the float transform from overflowing.
  for (Index i = 0; i < count; ++i) {
    if (!std::isfinite(audio.samples[i])) throw Error("log_mel: sample {} is not finite", i + 1);
    peak = std::max<double>(peak, std::abs(audio.samples[i]));
  }

  const Index size = std::max<Index>(4, std::bit_ceil<std::size_t>(window));
  const Index frames = 1 + std::max<Index>(0, count - window) / hop;
  const std::vector<MelBand> bands = mel_bands(options.bands, size, audio.sample_rate);
  std::vector<double> hann(window);
  for (Index i = 0; i < window; ++i)
    hann[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / window);

  PowerSpectrum spectrum(size);
  std::vector<float> frame(size);
  std::vector<double> power(size / 2 + 1), energies;  // The second is [frames, bands].
  energies.reserve(frames * options.bands);
  for (Index t = 0; t < frames; ++t) {
    const auto part = std::span(audio.samples).subspan(t * hop, std::min(window, count));
    const double offset =
        std::accumulate(part.begin(), part.end(), 0.0) / std::max<Index>(1, std::ssize(part));
    for (Index i = 0; i < std::ssize(part); ++i) frame[i] = (part[i] - offset) / peak * hann[i];
    spectrum(frame, power);
    for (const MelBand& band : bands) {
      energies.push_back(peak * peak *
                         std::inner_product(band.weights.begin(), band.weights.end(),
                                            power.begin() + band.first_bin, 0.0));
    }
  }

  const double loudest = *std::max_element(energies.begin(), energies.end());
  const double floor = std::max(loudest * power_floor_share, silent_power);
  std::vector<float> logarithms(energies.size());
  std::transform(energies.begin(), energies.end(), logarithms.begin(),
                 [&](double energy) { return std::log(std::max(energy, floor)); });
  return tensor(logarithms, {frames, options.bands});
}

Tensor speech_features(const Audio& audio, Index sample_rate) {
  Tensor features = log_mel(resampled(audio, sample_rate), speech_log_mel);
  features.write<float>([](std::span<float> values) {
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    double squares = 0;
    for (const float value : values) squares += (value - mean) * (value - mean);
    const double spread = std::max(std::sqrt(squares / values.size()), 1e-3);  // Silence has none.
    for (float& value : values) value = (value - mean) / spread;
  });
  return features;
}

Tensor masked(const Tensor& features, const MaskOptions& options, Generator& random) {
  if (!features.defined() || features.rank() != 2 || features.dtype() != DType::f32) {
    throw Error("masked: expected f32 [frames, bands], not {} {}", features.dtype(),
                features.shape());
  }
  if (options.time_masks < 0 || options.frequency_masks < 0 || options.widest_frequency_mask < 0 ||
      !(options.time_share >= 0 && options.time_share <= 1)) {
    throw Error(
        "masked: time_masks ({}), frequency_masks ({}) and widest_frequency_mask ({}) must be 0 or "
        "more, and time_share ({}) from 0 to 1",
        options.time_masks, options.frequency_masks, options.widest_frequency_mask,
        options.time_share);
  }
  const Index frames = features.size(0), bands = features.size(1);
  std::vector<float> values = features.to_vector<float>();
  for (Index mask = 0; mask < options.time_masks; ++mask) {
    const Index width = random.below(static_cast<Index>(options.time_share * frames) + 1);
    std::fill_n(values.begin() + random.below(frames - width + 1) * bands, width * bands, 0);
  }
  for (Index mask = 0; mask < options.frequency_masks; ++mask) {
    const Index width = random.below(std::min(options.widest_frequency_mask, bands) + 1);
    const Index first = random.below(bands - width + 1);
    for (Index t = 0; t < frames; ++t) std::fill_n(values.begin() + t * bands + first, width, 0);
  }
  return tensor(values, {frames, bands});
}

}  // namespace heed::datasets
