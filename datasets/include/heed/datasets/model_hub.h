// The files of models that are published on huggingface.co.
#pragma once

#include <heed/datasets/locate.h>

#include <optional>

namespace heed::datasets {

/// The files of one model, all from one commit. `model` is a folder, or else a name such as
/// "distilbert/distilbert-base-uncased".
///
/// A name is looked up in Hugging Face's own cache (`HF_HUB_CACHE`, or under `HF_HOME`). What that
/// lacks is downloaded into it from `HF_ENDPOINT`, with the token of `HF_TOKEN` or `hf auth login`,
/// unless `HEED_OFFLINE`, `HF_HUB_OFFLINE` or `TRANSFORMERS_OFFLINE` is set.
class ModelFiles {
 public:
  explicit ModelFiles(std::string model, LocateOptions options = {});

  /// A file such as "config.json" or "1_Pooling/config.json", or nothing if the model has no such
  /// file. Throws DataUnavailable if the file cannot be had, or its absence is in doubt.
  std::optional<std::filesystem::path> find(const std::string& file);
  /// The same, for a file that most models lack. Offline or without a network, one that the cache
  /// knows nothing of counts as absent, as it does for the transformers library.
  std::optional<std::filesystem::path> find_optional(const std::string& file);

 private:
  std::optional<std::filesystem::path> locate(const std::string& file, bool is_optional);
  // Nothing if the file is absent, or if the hub turns out to be unreachable.
  std::optional<std::filesystem::path> fetch(const std::string& file);
  DataUnavailable unavailable(const std::string& file, std::string_view reason) const;

  std::string model_;
  LocateOptions options_;
  bool is_folder_ = false;
  std::string commit_;       // Empty until it is known.
  std::string why_offline_;  // Empty while the hub may be asked.
};

/// `ModelFiles(model, options).find(file)`.
std::optional<std::filesystem::path> locate_model_file(const std::string& model,
                                                       const std::string& file,
                                                       const LocateOptions& options = {});

}  // namespace heed::datasets
