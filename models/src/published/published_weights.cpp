#include "models/src/published/published_weights.h"

#include <heed/autograd/shaping.h>

#include <set>

#include "core/internal/element_source.h"
#include "core/internal/published_json.h"
#include "core/internal/safetensors_file.h"

namespace heed::models {
namespace {

struct StackedTensors final : detail::ElementSource {
  void read(Index first, Index count, float* to) const override {
    const Index size = parts[0].numel();
    for (Index done = 0; done < count;) {
      const Index at = first + done, some = std::min(count - done, size - at % size);
      detail::read_elements(parts[at / size], at % size, some, to + done);
      done += some;
    }
  }

  std::vector<Tensor> parts;
};

}  // namespace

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
  detail::NamedBytes integers;
  NamedTensors all = detail::open_safetensors(detail::InputFile(path), integers).tensors;
  for (const auto& [stored, bytes] : integers) all[stored] = {};
  for (const auto& [stored, tensor] : all) {
    std::string name = stored.starts_with(prefix) ? stored.substr(prefix.size()) : stored;
    if (name.ends_with(".gamma")) name.replace(name.size() - 5, 5, "weight");
    if (name.ends_with(".beta")) name.replace(name.size() - 4, 4, "bias");
    tensors_[name] = tensor;
  }
}

const Tensor& PublishedWeights::at(const std::string& name) const {
  if (!has(name)) throw Error("its {} lacks {}", file_, name);
  const Tensor& tensor = tensors_.at(name);
  if (!tensor.defined() || !is_floating(tensor.dtype()))
    throw Error("{} in its {} is quantised, which heed does not support", name, file_);
  return tensor;
}

const Tensor& PublishedWeights::matrix(const std::string& name) const {
  const Tensor& tensor = at(name);
  if (tensor.rank() != 2 || tensor.numel() == 0)
    throw Error("{} in its {} is not a matrix", name, file_);
  return tensor;
}

Tensor PublishedWeights::stacked(const std::vector<std::string>& names) const {
  const auto source = std::make_shared<StackedTensors>();
  for (const std::string& name : names) source->parts.push_back(at(name));
  const Shape shape = source->parts.at(0).shape();
  const auto is_alike = [&](const Tensor& x) {
    return x.shape() == shape && x.dtype() == DType::f32;
  };
  if (shape.rank() == 0 || !std::ranges::all_of(source->parts, is_alike)) return cat(source->parts);
  return detail::deferred(shape.with(0, shape[0] * std::ssize(names)), source);
}

void PublishedWeights::copy_layer(const std::string& theirs, NamedTensors& into,
                                  const std::string& ours) const {
  for (const char* part : {".weight", ".bias"}) into[ours + part] = at(theirs + part);
}

}  // namespace heed::models
