#include <array>
#include <cstdint>

#include "datasets/src/audio/sound_file.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// From `count` bytes at `at`, of which those past the end count as 0.
std::uint64_t big_endian_at(std::string_view bytes, std::size_t at, std::size_t count,
                            int bits = 8) {
  std::uint64_t value = 0;
  for (std::size_t i = at; i < at + count; ++i)
    value = value << bits | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0);
  return value;
}

// The size of the Layer III frame that `bytes` start with, or 0.
std::size_t mp3_frame_bytes(std::string_view bytes) {
  constexpr std::array<int, 16> mpeg1_kbps{0,   32,  40,  48,  56,  64,  80,  96,
                                           112, 128, 160, 192, 224, 256, 320, 0};
  constexpr std::array<int, 16> mpeg2_kbps{0,  8,  16, 24,  32,  40,  48,  56,
                                           64, 80, 96, 112, 128, 144, 160, 0};
  constexpr std::array<int, 3> mpeg1_hertz{44'100, 48'000, 32'000};
  const std::uint64_t header = big_endian_at(bytes, 0, 4);
  const auto version = header >> 19 & 3, layer = header >> 17 & 3, rate = header >> 10 & 3;
  if (header >> 21 != 0x7ff || version == 1 || layer != 1 || rate == 3) return 0;
  const bool is_mpeg1 = version == 3;
  const int kbps = (is_mpeg1 ? mpeg1_kbps : mpeg2_kbps)[header >> 12 & 15];
  const int hertz = mpeg1_hertz[rate] / (is_mpeg1 ? 1 : version == 2 ? 2 : 4);
  const int samples = is_mpeg1 ? 1152 : 576;
  return kbps == 0 ? 0 : samples / 8 * 1000 * kbps / hertz + (header >> 9 & 1);
}

// The count in the Xing or Info tag that encoders put in the first frame, or 0.
std::uint64_t stated_mp3_frames(std::string_view frame) {
  frame = frame.substr(0, 50);
  const std::size_t tag = std::min(frame.find("Xing"), frame.find("Info"));
  const bool has_count = tag != frame.npos && (big_endian_at(frame, tag + 4, 4) & 1) != 0;
  return has_count ? big_endian_at(frame, tag + 8, 4) : 0;
}

}  // namespace

// A page is a header of 27 bytes, a table of its segments' sizes, and the segments (RFC 3533).
std::string_view ogg_fault(std::string_view bytes) {
  constexpr std::size_t header_bytes = 27;
  constexpr unsigned starts_stream = 2, ends_stream = 4;
  bool has_ended = false;
  while (bytes.starts_with("OggS")) {
    const std::uint64_t flags = big_endian_at(bytes, 5, 1), segments = big_endian_at(bytes, 26, 1);
    if (has_ended && (flags & starts_stream) != 0)
      return "it joins several Ogg streams; convert it to one, or to WAV or FLAC";
    std::size_t size = header_bytes + segments;
    for (std::size_t i = 0; i < segments; ++i) size += big_endian_at(bytes, header_bytes + i, 1);
    if (size > bytes.size()) return cut_off_sound;
    has_ended = (flags & ends_stream) != 0;
    bytes.remove_prefix(size);
  }
  return has_ended ? std::string_view() : cut_off_sound;
}

std::string_view mp3_fault(std::string_view bytes, Index samples) {
  while (bytes.starts_with("ID3"))
    bytes.remove_prefix(std::min<std::size_t>(bytes.size(), 10 + big_endian_at(bytes, 6, 4, 7)));
  const std::uint64_t stated = stated_mp3_frames(bytes);
  const double frame_samples = (big_endian_at(bytes, 1, 1) & 8) != 0 ? 1152 : 576;
  std::uint64_t frames = 0;
  for (; const std::size_t size = mp3_frame_bytes(bytes); ++frames) {
    if (size > bytes.size()) return cut_off_sound;
    bytes.remove_prefix(size);
  }
  // Without a tag, libsndfile estimates the length from the first frame's bit rate, and stops
  // there.
  constexpr double padding_frames = 5, least_share = 0.99;
  if (samples < least_share * (frames - padding_frames) * frame_samples)
    return "the MP3 does not state its length, so only a part would be read; convert it to WAV or "
           "FLAC";
  if (frames == 0 || bytes.size() >= 4) return {};  // A closing tag shows that the end is there.
  return bytes.starts_with('\xff') || frames < stated ? cut_off_sound : std::string_view();
}

// The file's size follows the signature: 4 bytes of each, which it leaves out, or Wave64's 16
// and 8.
std::string_view riff_fault(std::string_view bytes) {
  const bool is_wave64 = bytes.starts_with("riff");
  if (!is_wave64 && !bytes.starts_with("RIFF")) return {};
  std::uint64_t size = is_wave64 ? 0 : 8;
  for (std::size_t i = 0; i < (is_wave64 ? 8 : 4); ++i)
    size += big_endian_at(bytes, (is_wave64 ? 16 : 4) + i, 1) << 8 * i;
  const bool is_placeholder = size > 4 * max_sound_file_bytes;
  return size > bytes.size() && !is_placeholder ? cut_off_sound : std::string_view();
}

std::string_view sphere_fault(std::string_view bytes, Index frames) {
  constexpr std::string_view field = "\nsample_count -i ";
  std::string_view header = bytes.substr(0, 1024);
  const std::size_t at = header.find(field);
  if (at == header.npos) return {};
  header.remove_prefix(at + field.size());
  const Index stated = whole_number(header.substr(0, header.find('\n'))).value_or(0);
  return stated > frames ? cut_off_sound : std::string_view();
}

}  // namespace heed::datasets::detail
