#pragma once

#include <heed/core/detail/files.h>
#include <heed/core/safetensors.h>

namespace heed::detail {

struct SafetensorsFile {
  NamedTensors tensors;
  Metadata metadata;
};

// Reads every byte once, from first to last.
SafetensorsFile read_safetensors(const InputFile& file);

}  // namespace heed::detail
