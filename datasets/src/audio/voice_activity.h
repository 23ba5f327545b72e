// Voice activity detection: which frames of a spectrogram hold speech.
#pragma once

#include <heed/core/dtype.h>

#include <span>
#include <vector>

namespace heed::datasets::detail {

// `powers` is [frames, bands] as `speech_log_mel` has them, before the logarithm and at any scale.
// Gives the frames of speech and a short margin around each stretch, in order; or none.
std::vector<Index> frames_of_speech(std::span<const float> powers);

}  // namespace heed::datasets::detail
