#pragma once

#include <heed/models/catalog.h>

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

/// The bundled model that `folder` holds. Its task says which pipeline loads it.
ModelInfo saved_model(const std::filesystem::path& folder);

}  // namespace heed::models
