#pragma once

#include <heed/models/catalog.h>

#include <filesystem>

namespace heed::models {

/// How a model's training data was read, so that later files can be read alike.
struct Reading {
  /// Of the texts or sources, and of the labels or targets: a name, a number from 1, or an aligned
  /// file's ending. Empty where the data had none.
  std::string input_column = {};
  std::string output_column = {};
  std::string encoding = {};  ///< Empty for UTF-8.
  std::string pair_column = {};
  /// Empty, or a JSON object in which a front end notes the types that its labels had, since a
  /// model knows only their names.
  std::string label_types = {};
  bool exact_labels = false;  ///< As in `DataOptions`.
};

struct SaveOptions {
  /// Replaces a model that the folder already holds, and removes its report. Other files are left
  /// alone.
  bool overwrite = false;
};

/// Throws now what saving a model into `folder` would throw later: that it cannot be created or
/// written, or already holds a model. Leaves nothing behind.
void check_model_folder(const std::filesystem::path& folder, const SaveOptions& options = {});

/// The bundled model that `folder` holds, with the task that it was trained for.
ModelInfo saved_model(const std::filesystem::path& folder);

}  // namespace heed::models
