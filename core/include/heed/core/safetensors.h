// The safetensors format, which PyTorch and most other frameworks also read and write.
#pragma once

#include <heed/core/tensor.h>

#include <filesystem>
#include <map>
#include <string>

namespace heed {

using Metadata = std::map<std::string, std::string>;

struct SafetensorsOptions {
  /// Stores an i64 tensor as I8 if all its values fit.
  bool narrow_integers = false;
};

/// Replaces `path` atomically: a reader sees the old file or the new one, never a part.
void save_safetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                      const Metadata& metadata = {}, const SafetensorsOptions& options = {});

/// F16 and BF16 load as f32, and narrower integers as i64.
NamedTensors load_safetensors(const std::filesystem::path& path);
Metadata load_safetensors_metadata(const std::filesystem::path& path);

}  // namespace heed
