// The files of models that are published on huggingface.co.
#pragma once

#include <heed/datasets/locate.h>

#include <optional>

namespace heed::datasets {

/// One file of a model, or nothing if the model has no such file. `model` is a folder, or else a
/// name such as "distilbert/distilbert-base-uncased".
///
/// A name is looked up in Hugging Face's own cache (`HF_HUB_CACHE`, or under `HF_HOME`). What that
/// lacks is downloaded into it from `HF_ENDPOINT`, with any `HF_TOKEN`, unless `HEED_OFFLINE` or
/// `HF_HUB_OFFLINE` is set. A model that cannot be had throws DataUnavailable.
std::optional<std::filesystem::path> locate_model_file(const std::string& model,
                                                       const std::string& file,
                                                       const LocateOptions& options = {});

}  // namespace heed::datasets
