#pragma once

#include <heed/core/dtype.h>
#include <heed/datasets/audio.h>

#include <optional>
#include <string_view>

#include "datasets/src/io/byte_stream.h"

namespace heed::datasets::detail {

// A part of a recording, in seconds.
struct Segment {
  double start = 0;
  std::optional<double> end = {};
};

std::string read_sound_bytes(ByteStream& bytes);
// As `read_audio`, from a file's bytes.
Audio decode_audio(std::string_view contents, const std::string& name, const Segment& segment = {});
inline Audio decode_audio(ByteStream& bytes) {
  return decode_audio(read_sound_bytes(bytes), bytes.name());
}

// Throws, naming the packages to install, unless `can_read_audio`.
void require_audio();
void check_sample_rate(std::string_view name, Index sample_rate);

// Whether a sound file is whole, for the formats in which libsndfile passes over a lost end. Each
// function gives the fault and its remedy, or nothing.

inline constexpr std::string_view cut_off_sound =
    "the sound is cut off before its end; copy the file again, or convert it to keep the part that "
    "is there";

std::string_view ogg_fault(std::string_view bytes);
// Nothing for bytes that are no MP3. libsndfile would read at most `samples` of each channel.
std::string_view mp3_fault(std::string_view bytes, Index samples);
// By the size that a WAV or Wave64 file states for itself.
std::string_view riff_fault(std::string_view bytes);
// Of a NIST SPHERE file that holds so many `frames`.
std::string_view sphere_fault(std::string_view bytes, Index frames);

}  // namespace heed::datasets::detail
