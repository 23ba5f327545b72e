#include <heed/core/detail/files.h>

#include "tests/datasets/sounds.h"
#include "tests/support/scratch.h"

#ifdef HEED_HAS_AUDIO
#include <sndfile.h>

namespace heed::datasets {
namespace {

constexpr Index noise_frames = 48'000;
constexpr int mp3 = 0x230082, opus = SF_FORMAT_OGG | 0x64;  // Older headers lack their names.

// Empty if this libsndfile cannot write the format.
std::string encoded_noise(int format, const testing::ScratchFolder& scratch, int rate = 16'000) {
  SF_INFO info{0, rate, 1, format, 0, 0};
  SNDFILE* file = sf_open((scratch / "made").c_str(), SFM_WRITE, &info);
  if (file == nullptr) return {};
  Generator random(1);
  std::vector<float> samples(noise_frames);
  for (float& sample : samples) sample = static_cast<float>(random.below(1000)) / 2000;
  sf_writef_float(file, samples.data(), noise_frames);
  sf_close(file);
  return heed::detail::read_file(scratch / "made");
}

TEST_CASE("a sound file that is cut off anywhere is an error") {
  const testing::ScratchFolder scratch;
  const int format = GENERATE_COPY(
      values<int>({SF_FORMAT_WAV | SF_FORMAT_PCM_16, SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM,
                   SF_FORMAT_WAVEX | SF_FORMAT_FLOAT, SF_FORMAT_RF64 | SF_FORMAT_PCM_24,
                   SF_FORMAT_W64 | SF_FORMAT_PCM_16, SF_FORMAT_AIFF | SF_FORMAT_PCM_16,
                   SF_FORMAT_AU | SF_FORMAT_ULAW, SF_FORMAT_CAF | SF_FORMAT_PCM_16,
                   SF_FORMAT_NIST | SF_FORMAT_PCM_16, SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
                   SF_FORMAT_OGG | SF_FORMAT_VORBIS, opus, mp3}));
  const int rate = GENERATE(8000, 48'000);
  INFO(fmt::format("format {:x} at {} Hz", format, rate));
  const std::string whole = encoded_noise(format, scratch, rate);
  if (whole.empty()) {
    WARN("skipped: this libsndfile lacks the format");
    return;
  }
  CHECK(std::ssize(read_audio(scratch.write("whole", whole)).samples) >= noise_frames);
  std::vector<std::size_t> sizes{whole.size() * 3 / 5, whole.size() * 9 / 10, whole.size() - 1100};
  if (whole.starts_with("OggS")) sizes.push_back(whole.rfind("OggS"));  // Between two pages.
  for (const std::size_t size : sizes) {
    CAPTURE(size);
    CHECK_THROWS_WITH(read_audio(scratch.write("cut", whole.substr(0, size))),
                      mentions("cut off") || mentions("damaged") || mentions("cannot read"));
  }
  const std::string tagged = whole + "TAG" + std::string(125, '\0');
  CHECK(std::ssize(read_audio(scratch.write("tagged", tagged)).samples) >= noise_frames);
}

TEST_CASE("Ogg streams that were joined are an error, since only the first would be read") {
  const testing::ScratchFolder scratch;
  const std::string one = encoded_noise(SF_FORMAT_OGG | SF_FORMAT_VORBIS, scratch);
  CHECK_THROWS_WITH(read_audio(scratch.write("a.ogg", one + one)), mentions("several Ogg streams"));
}

TEST_CASE("an MP3 whose length is underestimated is an error, since its end would be lost") {
  const testing::ScratchFolder scratch;
  if (encoded_noise(mp3, scratch).empty()) {
    WARN("skipped: this libsndfile lacks MP3");
    return;
  }
  // Silent frames of 1,152 samples at 48 kHz. At 320 kbit/s one has 960 bytes, and at 32 it has 96.
  const auto frames = [](int count, char rate, std::size_t size) {
    std::string bytes;
    for (int i = 0; i < count; ++i)
      bytes += std::string{'\xff', '\xfb', rate, '\xc0'} + std::string(size - 4, '\0');
    return bytes;
  };
  const std::string start = frames(10, '\xe4', 960);
  CHECK(read_audio(scratch.write("a.mp3", start)).samples.size() == 11'520);
  CHECK_THROWS_WITH(read_audio(scratch.write("a.mp3", start + frames(100, '\x14', 96))),
                    mentions("does not state its length"));
}

TEST_CASE("a WAV file that was written to a pipe is read to its end") {
  const testing::ScratchFolder scratch;
  for (const std::uint32_t placeholder : {0xffffffffU, 0x7fffffffU, 0x7ffff000U, 0x80000000U}) {
    std::string bytes = testing::wav(std::vector<float>(1000, 0.5));
    for (const std::size_t at : {4, 40})
      bytes.replace(at, 4, reinterpret_cast<const char*>(&placeholder), 4);
    CHECK(read_audio(scratch.write("a.wav", bytes)).samples.size() == 1000);
  }
}

}  // namespace
}  // namespace heed::datasets

#endif
