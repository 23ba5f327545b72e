#pragma once

#include <heed/datasets/audio.h>

#include "datasets/src/io/byte_stream.h"

namespace heed::datasets::detail {

// As `read_audio`, also for a member of an archive.
Audio decode_audio(ByteStream& bytes);

// Throws, naming the packages to install, unless `can_read_audio`.
void require_audio();
void check_sample_rate(std::string_view name, Index sample_rate);

}  // namespace heed::datasets::detail
