#include "models/src/published/published_weights.h"

#include <heed/core/safetensors.h>

#include <set>

#include "core/internal/published_json.h"

namespace heed::models {

PublishedWeights::PublishedWeights(datasets::ModelFiles& files, const std::string& file,
                                   const std::string& prefix)
    : file_(file) {
  const std::string index_suffix = ".index.json";
  if (!file.ends_with(index_suffix)) {
    auto whole = files.find_optional(file);
    // Offline, `find` tells a model without weights from a cache without them.
    if (!whole && !files.find_optional(file + index_suffix)) whole = files.find(file);
    if (whole) {
      add_file(*whole, prefix);
      return;
    }
    file_ += index_suffix;
  }
  const detail::PublishedJson index(files.find(file_), file_);
  if (!index) {
    throw Error(
        "it has no {}; heed reads no pickle, such as pytorch_model.bin, since loading one can run "
        "code. Save the model again as safetensors",
        file);
  }
  const detail::PublishedJson places = index["weight_map"];
  std::set<std::string> shards;
  for (const std::string& name : places.keys()) shards.insert(places[name].text());
  for (const std::string& shard : shards) {
    const auto path = files.find(std::filesystem::path(file).parent_path() / shard);
    if (!path) throw Error("it has no {}, which its {} lists", shard, file_);
    add_file(*path, prefix);
  }
}

void PublishedWeights::add_file(const std::filesystem::path& path, const std::string& prefix) {
  for (const auto& [stored, tensor] : load_safetensors(path)) {
    std::string name = stored.starts_with(prefix) ? stored.substr(prefix.size()) : stored;
    if (name.ends_with(".gamma")) name.replace(name.size() - 5, 5, "weight");
    if (name.ends_with(".beta")) name.replace(name.size() - 4, 4, "bias");
    tensors_[name] = tensor;
  }
}

const Tensor& PublishedWeights::at(const std::string& name) const {
  if (!has(name)) throw Error("its {} lacks {}", file_, name);
  const Tensor& tensor = tensors_.at(name);
  if (!is_floating(tensor.dtype()))
    throw Error("{} in its {} is quantised, which heed does not support", name, file_);
  return tensor;
}

const Tensor& PublishedWeights::matrix(const std::string& name) const {
  const Tensor& tensor = at(name);
  if (tensor.rank() != 2 || tensor.numel() == 0)
    throw Error("{} in its {} is not a matrix", name, file_);
  return tensor;
}

void PublishedWeights::copy_layer(const std::string& theirs, NamedTensors& into,
                                  const std::string& ours) const {
  for (const char* part : {".weight", ".bias"}) into[ours + part] = at(theirs + part);
}

}  // namespace heed::models
