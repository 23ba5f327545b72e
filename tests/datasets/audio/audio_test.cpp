#include <heed/core/creation.h>
#include <heed/core/detail/files.h>
#include <heed/datasets/generated_pairs.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/datasets/sounds.h"
#include "tests/support/scratch.h"

#ifdef HEED_HAS_AUDIO
#include <sndfile.h>
#endif

namespace heed::datasets {
namespace {

Audio sine_wave(double hertz, Index rate, float height = 0.5) {
  Audio audio{std::vector<float>(rate / 10), rate};
  for (Index i = 0; i < rate / 10; ++i)
    audio.samples[i] = height * std::sin(2 * std::numbers::pi * hertz * i / rate);
  return audio;
}

// Leaving out `margin` values at each end.
float widest_gap(const std::vector<float>& a, const std::vector<float>& b, std::size_t margin = 0) {
  REQUIRE(a.size() == b.size());
  float widest = 0;
  for (std::size_t i = margin; i + margin < a.size(); ++i) {
    if (!(std::abs(a[i] - b[i]) <= widest)) widest = std::abs(a[i] - b[i]);
    if (std::isnan(widest)) break;
  }
  return widest;
}

TEST_CASE("resampling keeps what the new rate can hold, and nothing else") {
  for (const Index rate : {8000, 11'030, 44'100}) {
    CHECK(widest_gap(resampled(sine_wave(3000, rate), 16'000).samples,
                     sine_wave(3000, 16'000).samples, 80) < 1e-3);
  }
  CHECK(widest_gap(resampled(sine_wave(4400, 44'100), 8000).samples, std::vector<float>(800), 40) <
        1e-3);
  CHECK(resampled({{}, 8000}, 16'000).samples.empty());
  CHECK_THROWS_WITH(resampled({{1}, 0}, 8000), mentions("0 Hz"));
}

TEST_CASE("a sound file is read as one channel, or refused by name") {
  const testing::ScratchFolder scratch;
  const auto read = [&](const std::string& bytes) {
    return read_audio(scratch.write("a.wav", bytes));
  };
  if (!testing::has_audio()) {
    CHECK_THROWS_WITH(read(testing::wav({1})), mentions("libsndfile1-dev"));
    CHECK_THROWS_WITH(log_mel({{1}, 8000}), mentions("libkissfft-dev"));
    return;
  }
  const Audio stereo = read(testing::wav({1, 0, -0.5, 0}, 16'000, 2));
  CHECK(stereo.samples == std::vector<float>{0.5, -0.25});
  CHECK(stereo.sample_rate == 16'000);
  CHECK(read(testing::wav({100, -400})).samples == std::vector<float>{0.25, -1});

  CHECK_THROWS_WITH(read(""), mentions("a.wav: the file is empty"));
  CHECK_THROWS_WITH(read("Only some words, and no sound."),
                    mentions("a.wav: cannot read it as sound"));
  CHECK_THROWS_WITH(read(testing::wav({})), mentions("a.wav: the recording is empty"));
  CHECK_THROWS_WITH(read(testing::wav({0, NAN})), mentions("sample 2 is not finite"));
  CHECK_THROWS_WITH(read(testing::wav({0}, 999)), mentions("999 Hz"));
  CHECK_THROWS_WITH(read(testing::wav(std::vector<float>(600'001), 1000)), mentions("600 seconds"));
}

#ifdef HEED_HAS_AUDIO
TEST_CASE("a FLAC file may end in a tag, but not early") {
  const testing::ScratchFolder scratch;
  const auto flac = [&](Index frames) {
    SF_INFO info{0, 8000, 1, SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 0, 0};
    SNDFILE* file = sf_open((scratch / "made").c_str(), SFM_WRITE, &info);
    sf_writef_float(file, std::vector<float>(frames, 0.5).data(), frames);
    sf_close(file);
    return heed::detail::read_file(scratch / "made");
  };
  const std::string whole = flac(10'000);
  CHECK(
      read_audio(scratch.write("tagged", whole + "TAG" + std::string(125, '\0'))).samples.size() ==
      10'000);
  CHECK_THROWS_WITH(read_audio(scratch.write("cut", whole.substr(0, whole.rfind("\xff\xf8")))),
                    mentions("damaged"));
}
#endif

TEST_CASE("a tone's power lies in its mel band") {
  if (!testing::has_audio()) return;
  const Tensor quiet = log_mel(sine_wave(1000, 8000, 0.1)),
               loud = log_mel(sine_wave(1000, 8000, 1));
  REQUIRE(loud.shape() == Shape{8, 40});
  const std::vector<float> frame = loud[3].to_vector<float>();
  // 1000 Hz is 19.2 of 41 equal mel steps from 20 Hz to 3800.
  CHECK(std::max_element(frame.begin(), frame.end()) - frame.begin() == 18);
  CHECK(frame[18] - quiet.at<float>({3, 18}) == Approx(std::log(100)));
  // Parseval: half of 256 bins, times 1/2 for the sine, times 3/8 of 200 for the window.
  double power = 0;
  for (const float band : frame) power += std::exp(band);
  CHECK(power == Approx(128 * 0.5 * 75).epsilon(1e-3));
  CHECK_THROWS_WITH(log_mel(sine_wave(1000, 8000), {.hop_seconds = 0}), mentions("hop_seconds"));
}

TEST_CASE("speech features ignore loudness, rate and channels") {
  if (!testing::has_audio()) return;
  const auto features = [](const Audio& audio) {
    return speech_features(audio, 8000).to_vector<float>();
  };
  const Audio tune = generate_tones(1).train.recordings[0];
  std::vector<float> quiet_stereo;
  for (const float sample : resampled(tune, 16'000).samples)
    quiet_stereo.insert(quiet_stereo.end(), 2, sample / 100);
  const testing::ScratchFolder scratch;
  const Audio changed = read_audio(scratch.write("a.wav", testing::wav(quiet_stereo, 16'000, 2)));
  CHECK(widest_gap(features(changed), features(tune)) < 0.1);

  for (const std::size_t length : {0, 1, 199, 200}) {
    CHECK(widest_gap(features({std::vector<float>(length), 8000}), std::vector<float>(40)) < 1e-6);
  }
  Audio padded = sine_wave(1000, 8000);
  padded.samples.resize(1600);
  const std::vector<float> levels = log_mel(padded).to_vector<float>();
  CHECK(*std::max_element(levels.begin(), levels.end()) - levels.back() == Approx(std::log(1e7)));
}

TEST_CASE("masks clear whole frames and bands of a copy") {
  const Tensor features = ones({20, 10});
  Generator random(1);
  const auto cleared = [&](const MaskOptions& options) {
    const std::vector<float> values = masked(features, options, random).to_vector<float>();
    return std::count(values.begin(), values.end(), 0);
  };
  Index most_frames = 0, most_bands = 0;
  for (int draw = 0; draw < 50; ++draw) {
    most_frames = std::max(most_frames, cleared({.time_masks = 1, .time_share = 0.2}));
    most_bands = std::max(most_bands, cleared({.frequency_masks = 1, .widest_frequency_mask = 3}));
  }
  CHECK(most_frames == 4 * 10);
  CHECK(most_bands == 3 * 20);
  CHECK(cleared({}) == 0);
  CHECK_THROWS_WITH(cleared({.time_share = 2}), mentions("time_share (2)"));
}

}  // namespace
}  // namespace heed::datasets
