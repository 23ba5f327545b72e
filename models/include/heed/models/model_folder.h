#pragma once

#include <filesystem>

namespace heed::models {

struct SaveOptions {
  /// Replaces a model that the folder already holds, and removes its report. Other files are left
  /// alone.
  bool overwrite = false;
};

/// Throws now what saving a model into `folder` would throw later: that it cannot be created or
/// written, or already holds a model. Leaves nothing behind.
void check_model_folder(const std::filesystem::path& folder, const SaveOptions& options = {});

}  // namespace heed::models
