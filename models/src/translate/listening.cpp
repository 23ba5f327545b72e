#include "models/src/translate/listening.h"

#include <heed/optim/ranks.h>

#include <map>

#include "models/src/pipeline/run.h"

namespace heed::models {
namespace {

constexpr double usual_noise_share = 0.6;
// Speech has little above 8 kHz, and a higher rate spends mel bands there.
constexpr Index highest_automatic_rate = 16'000;

Index commonest_rate(const datasets::PairDataset& train) {
  std::map<Index, Index> counts;
  for (const datasets::Audio& audio : train.recordings) ++counts[audio.sample_rate];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

// Steady sounds, such as single notes or engines, would be trimmed away as background.
bool sounds_like_speech(const datasets::PairDataset& train, Index sample_rate) {
  constexpr Index most_tried = 200;
  constexpr double most_silent_share = 0.1;
  const Index tried = std::min(most_tried, train.size());
  Index silent = 0;
  for (Index i = 0; i < tried; ++i) {
    const Index example = i * train.size() / tried;
    try {
      if (datasets::voice_features(train.recordings[example], sample_rate).size(0) == 0) ++silent;
    } catch (const Error& error) {
      throw Error("example {}: {}", example, error.what());
    }
  }
  return static_cast<double>(silent) <= most_silent_share * static_cast<double>(tried);
}

// Such a checkpoint lacks the setting, and may be older than it.
bool resumes_untrimmed(const RunOptions& run) {
  std::string lacks_setting;
  if (run.resume && optim::this_rank() == 0) {
    const Metadata identity = checkpoint_identity(run.folder);
    if (!identity.empty() && !identity.contains("silence")) lacks_setting = "yes";
  }
  return !optim::gather_from_ranks(lacks_setting)[0].empty();
}

}  // namespace

void Listening::declare(SettingList& list) {
  list.add_shape("sample_rate", sample_rate, integers(4'000, 192'000),
                 "that recordings are brought to; the commonest, up to 16 kHz");
  list.add_shape("silence", trims_silence, one_of<bool>({{"trim", true}, {"keep", false}}),
                 "what is done with silence and steady noise")
      .was("keep");
  list.add("noise", noise, fractions(), "the share of training recordings that get noise and hum")
      .was("0");
  list.add("time_masks", masks.time_masks, integers(0, 100),
           "runs of frames hidden in each training recording");
  list.add("frequency_masks", masks.frequency_masks, integers(0, 100), "runs of bands, likewise");
}

void Listening::check() const {
  if (noise > 0 && trims_silence == false) throw SettingError("noise above 0 needs silence=trim");
}

void Listening::adapt_to(const datasets::PairDataset& train, const RunOptions& run,
                         bool began_in_release_1) {
  const bool began_untrimmed = resumes_untrimmed(run);
  if (!sample_rate) {
    sample_rate = commonest_rate(train);
    if (!began_in_release_1) sample_rate = std::min(*sample_rate, highest_automatic_rate);
  }
  if (!trims_silence)
    trims_silence = noise > 0 || (!began_untrimmed && sounds_like_speech(train, *sample_rate));
  if (!noise) noise = *trims_silence ? usual_noise_share : 0;
}

Tensor Listening::features(const datasets::Audio& audio) const {
  return *trims_silence ? datasets::voice_features(audio, *sample_rate)
                        : datasets::speech_features(audio, *sample_rate);
}

void Listening::configure(datasets::PairLoaderOptions& options) const {
  options.sample_rate = *sample_rate;
  options.masks = masks;
  options.trim_silence = *trims_silence;
  options.noise = *noise;
}

std::string Listening::frames_in_words() const {
  return fmt::format("frames at {} Hz, with silence {}", *sample_rate,
                     *trims_silence ? "trimmed" : "kept");
}

}  // namespace heed::models
