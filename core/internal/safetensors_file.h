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

// An I8 tensor as a file has it.
struct ByteTensor {
  Shape shape;
  std::shared_ptr<const std::int8_t> bytes;
  std::shared_ptr<const InputFile> file = {};  // If they are mapped.
};
using NamedBytes = std::map<std::string, ByteTensor>;

// Tensors that become f32 are deferred (element_source.h). Those of I8 go to `mapped` instead.
SafetensorsFile open_safetensors(const InputFile& file, NamedBytes& mapped);

// Those of `bytes` whose sizes are multiples of 64 start on cache lines.
void write_safetensors(const std::filesystem::path& path, const SafetensorsFile& contents,
                       const NamedBytes& bytes, const SafetensorsOptions& options = {});

}  // namespace heed::detail
