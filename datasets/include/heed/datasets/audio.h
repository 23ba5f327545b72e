// Sound, and the features that a speech model reads.
#pragma once

#include <heed/core/random.h>
#include <heed/core/tensor.h>

#include <filesystem>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// One channel, from -1 to 1.
struct Audio {
  std::vector<float> samples = {};
  Index sample_rate = 0;
};

/// Whether heed was built with libsndfile and KISS FFT.
bool can_read_audio();

/// Whether a path has the extension of a sound file, such as ".wav".
bool is_sound_file(std::string_view path);

/// Any format that libsndfile knows, such as WAV, FLAC or Ogg. Channels are averaged, unless they
/// would cancel: then the strongest is taken. It must last at most 10 minutes, at 1 to 192 kHz.
/// "talk.wav#t=1.5,4" is the part of talk.wav between those seconds.
Audio read_audio(const std::filesystem::path& path);

/// The same sound at another rate, without what that rate cannot hold.
Audio resampled(const Audio& audio, Index sample_rate);

struct LogMelOptions {
  Index bands = 40;
  double window_seconds = 0.025;
  double hop_seconds = 0.01;
};

/// [frames, bands], at least one frame: the natural logarithm of the power in each mel band, but no
/// lower than 70 dB below the loudest.
Tensor log_mel(const Audio& audio, const LogMelOptions& options = {});

/// Of the two kinds of features below. Saved speech models rely on these, so they never change.
inline constexpr LogMelOptions speech_log_mel{
    .bands = 40, .window_seconds = 0.025, .hop_seconds = 0.01};

/// All the log-mel frames at `sample_rate`, shifted and scaled to a mean of 0 and a variance of 1
/// over the whole recording, so that loudness does not matter.
Tensor speech_features(const Audio& audio, Index sample_rate);

/// The log-mel frames of the speech alone, relative to its level: silence and steady noise are
/// trimmed from both ends, and long pauses are shortened. It has no frames if nothing is said.
Tensor voice_features(const Audio& audio, Index sample_rate);

/// The `voice_features` that the same speech would have in random noise and hum. The number of
/// frames may change, but not to 0.
Tensor with_noise(const Tensor& features, Generator& random);

struct MaskOptions {
  Index time_masks = 0;
  /// The most of the frames that one mask covers.
  double time_share = 0.1;
  Index frequency_masks = 0;
  Index widest_frequency_mask = 8;
};

/// A copy of [frames, bands] with random runs of frames and of bands set to 0 (Park et al. 2019).
Tensor masked(const Tensor& features, const MaskOptions& options, Generator& random);

}  // namespace heed::datasets
