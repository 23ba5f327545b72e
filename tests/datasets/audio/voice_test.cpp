#include <heed/core/creation.h>
#include <heed/datasets/generated_pairs.h>
#include <heed/datasets/pair_loader.h>

#include "tests/datasets/sounds.h"
#include "tests/support/scratch.h"

namespace heed::datasets {
namespace {

using testing::hiss, testing::hum, testing::in_turn, testing::mixed, testing::Samples;
using testing::syllable;

Tensor voice_in(const Samples& samples) { return voice_features({samples, 8000}, 8000); }

float farthest_apart(const Tensor& a, const Tensor& b) {
  REQUIRE(a.shape() == b.shape());
  const Samples first = a.to_vector<float>(), second = b.to_vector<float>();
  float farthest = 0;
  for (std::size_t i = 0; i < first.size(); ++i)
    farthest = std::max(farthest, std::abs(first[i] - second[i]));
  return farthest;
}

TEST_CASE("voice features ignore digital silence, level and a DC offset") {
  if (!testing::has_audio()) return;
  const Samples word = syllable(500, 1500), padded = in_turn({Samples(4321), word, Samples(999)});
  const Tensor plain = voice_in(word);
  CHECK(plain.size(0) >= 25);
  CHECK(farthest_apart(voice_in(padded), plain) == 0);
  CHECK(farthest_apart(voice_in(mixed(Samples(word.size()), word, 1e-5F)), plain) < 0.01);
  CHECK(farthest_apart(voice_in(mixed(Samples(padded.size(), 0.5), padded, 0.3F)), plain) < 0.01);
  CHECK_THROWS_WITH(voice_in({0, 0, NAN}), mentions("sample 3 is not finite"));
}

TEST_CASE("voice features keep the words, and little of the background around and between them") {
  if (!testing::has_audio()) return;
  const Samples word = syllable(500, 1500);  // 30 frames.
  const Samples soft = mixed(Samples(word.size()), word, 0.2F);
  for (const std::size_t pause : {8000, 40'000}) {
    const Samples gap(pause), said = in_turn({gap, word, gap, soft, gap});
    Samples clicks = hiss(said.size(), 0.003F);
    clicks[pause / 2] = clicks[pause + pause / 2 + word.size()] = 1;
    for (const Samples& background : {Samples(said.size()), hiss(said.size(), 1e-4F),
                                      hiss(said.size(), 0.01F), hum(said.size(), 0.05F), clicks}) {
      const Index frames = voice_in(mixed(said, background)).size(0);
      CHECK(frames >= 60);
      CHECK(frames <= 110);
    }
  }
}

TEST_CASE("silence, noise, hum and clicks hold no voice") {
  if (!testing::has_audio()) return;
  for (const std::size_t length : {0, 1, 300, 4000, 80'000}) {
    CAPTURE(length);
    const Samples loud = hiss(length, 0.5);
    Samples rumble = loud, fading = loud, click = hiss(length, 0.001F);
    for (std::size_t i = 1; i < length; ++i) {
      rumble[i] = 0.98F * rumble[i - 1] + 0.1F * loud[i];
      fading[i] *= static_cast<float>(i) / length;
    }
    if (length > 0) click[length / 2] = 1;
    for (const Samples& sound :
         {Samples(length), Samples(length, 0.3F), loud, rumble, fading, click, hum(length, 0.5),
          mixed(hum(length, 0.5), loud, 0.05F), in_turn({Samples(4000), rumble, Samples(4000)})})
      CHECK(voice_in(sound).shape() == Shape{0, 40});
  }
}

TEST_CASE("channels are averaged, unless they would cancel") {
  if (!testing::has_audio()) return;
  const testing::ScratchFolder scratch;
  const auto read = [&](const std::vector<Samples>& channels) {
    return read_audio(scratch.write("a.wav", testing::wav_of_channels(channels))).samples;
  };
  const Samples word = in_turn({Samples(8000), syllable(500, 1500), Samples(8000)});
  const Samples none(word.size()), opposite = mixed(none, word, -0.9F);
  CHECK(read({word, word}) == word);
  CHECK(read({none, word}) == mixed(none, word, 0.5));
  CHECK(read({opposite, word}) == word);
  CHECK(read({none, opposite, none, word, opposite, word}) == word);
  const Samples other = hiss(word.size(), 0.1F);
  CHECK(read({word, other}) == mixed(none, mixed(word, other), 0.5));
  // Hum and an offset that are in phase do not hide that the speech is not.
  const Samples common = mixed(hum(word.size(), 0.1F), Samples(word.size(), 0.2F));
  const Samples mix = read({mixed(common, word), mixed(common, opposite)});
  CHECK((mix == mixed(common, word) || mix == mixed(common, opposite)));
}

TEST_CASE("a loader leaves out silent recordings, and adds noise by seed, epoch and example") {
  if (!testing::has_audio()) return;
  PairDataset data = generate_tones(3).train;
  data.recordings[0].samples = hiss(4000, 0.1F);
  const Codecs codecs{std::nullopt, Codec::build(data.targets)};
  const auto last = [&](Index batch_size, Index epoch, double noise) {
    PairLoader loader(data, codecs,
                      {.batch_size = batch_size, .trim_silence = true, .noise = noise});
    CHECK(loader.silent_recordings() == 1);
    loader.seek(epoch, 1 / batch_size);
    const PairBatch batch = *loader.begin();
    CHECK(batch.examples.back() == 2);
    return batch.sources[-1].to_vector<float>();
  };
  CHECK(last(2, 0, 0) == voice_features(data.recordings[2], 8000).to_vector<float>());
  CHECK(last(2, 0, 1) == last(1, 0, 1));
  CHECK(last(1, 0, 1) != last(1, 1, 1));
  CHECK_THROWS_WITH(PairLoader(data, codecs, {.noise = 0.5}), mentions("without `trim_silence`"));
  Generator random;
  CHECK_THROWS_WITH(with_noise(ones({3, 8}), random), mentions("[frames, 40]"));
}

}  // namespace
}  // namespace heed::datasets
