#include "datasets/src/audio/sound_file.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <mutex>
#include <numeric>

#include "datasets/src/audio/cancellation.h"
#include "datasets/src/audio/manifest.h"
#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/limits.h"

#ifdef HEED_HAS_AUDIO
#include <sndfile.h>
#endif

namespace heed::datasets {
namespace detail {

#ifdef HEED_HAS_AUDIO

namespace {

// libsndfile seeks, which a pipe or a member of an archive cannot.
struct SoundBytes {
  std::string_view bytes = {};
  sf_count_t claimed_length = std::ssize(bytes);
  sf_count_t position = 0;

  static SoundBytes& of(void* self) { return *static_cast<SoundBytes*>(self); }
  static sf_count_t length(void* self) { return of(self).claimed_length; }
  static sf_count_t tell(void* self) { return of(self).position; }
  static sf_count_t seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(self) : length(self);
    if (offset < -base || offset > SF_COUNT_MAX - base) return -1;
    return of(self).position = base + offset;
  }
  static sf_count_t read(void* to, sf_count_t count, void* self) {
    if (count <= 0 || tell(self) >= std::ssize(of(self).bytes)) return 0;
    count = of(self).bytes.copy(static_cast<char*>(to), count, tell(self));
    of(self).position += count;
    return count;
  }
};

using OpenSound = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

OpenSound open_sound(SoundBytes& file, SF_INFO& info, const std::string& name) {
  static SF_VIRTUAL_IO calls = {SoundBytes::length, SoundBytes::seek, SoundBytes::read, nullptr,
                                SoundBytes::tell};
  static std::mutex mutex;  // The cause of a failure to open is one global.
  const std::lock_guard lock(mutex);
  OpenSound sound(sf_open_virtual(&calls, SFM_READ, &info, &file), sf_close);
  if (!sound) {
    throw Error("{}: cannot read it as sound ({}); convert it to WAV, FLAC or Ogg", name,
                sf_strerror(nullptr));
  }
  return sound;
}

// The frames that the header promises, or 0 if it gives no length. libsndfile lowers that count to
// fit the file, so it is told of two far longer files. A count that differs between them is the
// placeholder of a program that wrote to a pipe.
Index stated_frames(std::string_view bytes, const std::string& name) {
  const auto frames_if = [&](sf_count_t length) {
    SoundBytes file{bytes, length};
    SF_INFO info{};
    open_sound(file, info, name);
    return info.frames;
  };
  try {
    const Index frames = frames_if(2 * max_sound_file_bytes);
    return frames == frames_if(4 * max_sound_file_bytes) ? frames : 0;
  } catch (const Error&) {
    return 0;
  }
}

// What shows that some of the sound would go unread, if anything does.
std::string_view sign_of_loss(std::string_view bytes, const SF_INFO& info,
                              const std::string& name) {
  // These come in blocks, and libsndfile counts a part of one as a whole.
  const int codec = info.format & SF_FORMAT_SUBMASK;
  const bool has_blocks =
      codec == SF_FORMAT_IMA_ADPCM || codec == SF_FORMAT_MS_ADPCM || codec == SF_FORMAT_GSM610;
  if (has_blocks && !riff_fault(bytes).empty()) return cut_off_sound;
  switch (info.format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_FLAC: return {};  // Its decoder notices.
    case SF_FORMAT_OGG: return ogg_fault(bytes);
    case SF_FORMAT_WAV:
    case SF_FORMAT_WAVEX:
    case SF_FORMAT_RF64:
    case SF_FORMAT_AIFF:
    case SF_FORMAT_AU:
    case SF_FORMAT_CAF:
      return stated_frames(bytes, name) > info.frames ? cut_off_sound : std::string_view();
    case SF_FORMAT_W64: return riff_fault(bytes);
    case SF_FORMAT_NIST: return sphere_fault(bytes, info.frames);
    default: return mp3_fault(bytes, info.frames);
  }
}

// The first frame of a segment, and how many it has.
std::pair<Index, Index> frames_of(const Segment& segment, const SF_INFO& info,
                                  const std::string& name) {
  // Tables round their times, and decoders differ over an MP3's length.
  constexpr double rounding = 0.01, overrun = 0.1;
  const double rate = info.samplerate, length = static_cast<double>(info.frames) / rate;
  const double end = segment.end.value_or(length);
  if (segment.start == 0 && (!segment.end || std::abs(end - length) <= rounding))
    return {0, info.frames};
  if (segment.start >= length || end > length + overrun) {
    // A clip that is already cut may still list its place in the original.
    if (std::abs(end - segment.start - length) <= overrun) return {0, info.frames};
    throw Error("{}: lasts {:.2f} seconds, so it has no part from second {} to {}", name, length,
                segment.start, end);
  }
  const auto frame_at = [&](double second) {
    return second >= length ? Index{info.frames} : static_cast<Index>(std::round(second * rate));
  };
  return {frame_at(segment.start), frame_at(end) - frame_at(segment.start)};
}

// Reads `info.frames`, or to the end. mix(block, audio) appends a sample for each of a block's
// [frames, channels].
Audio read_samples(const OpenSound& sound, const SF_INFO& info, const std::string& name,
                   const auto& mix) {
  const auto check_length = [&](Index frames) {
    if (frames <= max_recording_seconds * info.samplerate) return;
    throw Error("{}: lasts over the limit of {} seconds; cut it into shorter recordings", name,
                max_recording_seconds);
  };
  const bool has_length = info.frames != SF_COUNT_MAX;  // Not so one that was written as a stream.
  if (has_length) check_length(info.frames);

  const Index block_frames = info.samplerate / 10;
  std::vector<float> block(block_frames * info.channels);  // [frames, channels]
  Audio audio{.sample_rate = info.samplerate};
  if (has_length) audio.samples.reserve(std::max<Index>(0, info.frames));
  while (true) {
    // Asked for more than it has, the FLAC decoder takes a trailing tag for damage.
    const Index wanted = std::min(block_frames, info.frames - std::ssize(audio.samples));
    const Index frames = wanted > 0 ? sf_readf_float(sound.get(), block.data(), wanted) : 0;
    if (sf_error(sound.get()) != SF_ERR_NO_ERROR) {
      throw Error("{}: the sound is damaged ({})", name, sf_strerror(sound.get()));
    }
    if (frames <= 0) break;
    mix(std::span<const float>(block).first(frames * info.channels), audio);
    check_length(std::ssize(audio.samples));
  }
  // These two state their length exactly, and show a loss only by ending early.
  const int container = info.format & SF_FORMAT_TYPEMASK;
  if (has_length && (container == SF_FORMAT_FLAC || container == SF_FORMAT_OGG) &&
      std::ssize(audio.samples) < info.frames) {
    throw Error("{}: the sound is damaged (only {} of its {} samples can be read)", name,
                audio.samples.size(), info.frames);
  }
  return audio;
}

}  // namespace

Audio decode_audio(std::string_view contents, const std::string& name, const Segment& segment) {
  SoundBytes file{contents};
  if (file.bytes.empty()) throw Error("{}: the file is empty", name);
  SF_INFO info{};
  const OpenSound sound = open_sound(file, info, name);
  check_sample_rate(name, info.samplerate);
  if (const std::string_view loss = sign_of_loss(contents, info, name); !loss.empty())
    throw Error("{}: {}", name, loss);
  const std::pair<Index, Index> part = frames_of(segment, info, name);
  info.frames = part.second;
  const auto go_to_start = [&](const OpenSound& opened) {
    if (part.first > 0 && sf_seek(opened.get(), part.first, SEEK_SET) != part.first)
      throw Error("{}: cannot go to second {}; convert it to WAV or FLAC", name, segment.start);
  };
  go_to_start(sound);
  Cancellation cancellation(info.channels);
  Audio audio = read_samples(sound, info, name, [&](std::span<const float> block, Audio& mixed) {
    if (info.channels > 1) cancellation.add(block);
    for (auto frame = block.begin(); frame != block.end(); frame += info.channels) {
      const double sum = std::accumulate(frame, frame + info.channels, 0.0);
      if (!std::isfinite(sum))
        throw Error("{}: sample {} is not finite", name, mixed.samples.size() + 1);
      mixed.samples.push_back(sum / info.channels);
    }
  });
  if (const std::optional<Index> channel = cancellation.strongest_channel_if_cancelled()) {
    SoundBytes again{contents};  // All the channels at once might not fit in memory.
    SF_INFO same{};
    const OpenSound reopened = open_sound(again, same, name);
    go_to_start(reopened);
    audio = read_samples(reopened, info, name, [&](std::span<const float> block, Audio& mixed) {
      for (Index i = *channel; i < std::ssize(block); i += info.channels)
        mixed.samples.push_back(block[i]);
    });
  }
  if (audio.samples.empty()) throw Error("{}: the recording is empty", name);
  float peak = 1;
  for (const float sample : audio.samples) peak = std::max(peak, std::abs(sample));
  for (float& sample : audio.samples) sample /= peak;  // Floating-point files have any scale.
  return audio;
}

#else

Audio decode_audio(std::string_view, const std::string&, const Segment&) {
  require_audio();
  return {};
}

#endif

std::string read_sound_bytes(ByteStream& bytes) {
  return read_all(bytes, max_sound_file_bytes, "a sound file");
}

void require_audio() {
  if (can_read_audio()) return;
  throw Error(
      "this heed was built without audio; install libsndfile1-dev and libkissfft-dev, and build it "
      "again");
}

void check_sample_rate(std::string_view name, Index sample_rate) {
  if (sample_rate >= min_sample_rate && sample_rate <= max_sample_rate) return;
  throw Error("{}: a sample rate of {} Hz is outside the limits of {} to {}", name, sample_rate,
              min_sample_rate, max_sample_rate);
}

}  // namespace detail

bool can_read_audio() {
#ifdef HEED_HAS_AUDIO
  return true;
#else
  return false;
#endif
}

Audio read_audio(const std::filesystem::path& path) {
  const auto [whole, segment] = detail::split_segment(path.native());
  detail::FileStream file(whole);
  return detail::decode_audio(detail::read_sound_bytes(file), file.name(), segment);
}

}  // namespace heed::datasets
