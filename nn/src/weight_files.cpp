// Saving and loading Parameters. A tied tensor is stored once; the metadata maps its other names to
// that one.
#include <heed/core/safetensors.h>

#include <cstring>

#include "core/internal/safetensors_file.h"
#include "core/internal/stored_state.h"
#include "core/internal/tensor_access.h"
#include "nn/src/int8.h"
#include "nn/src/parameter_store.h"

namespace heed::nn {
namespace {

constexpr detail::StoredFormat weights_format{"heed-weights", 1};
constexpr std::string_view alias_prefix = "alias:";

bool same_bytes(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.dtype() != b.dtype()) return false;
  const Tensor first = detail::dense(a), second = detail::dense(b);
  return std::memcmp(detail::elements<char>(first), detail::elements<char>(second),
                     a.numel() * element_size(a.dtype())) == 0;
}

// Puts each tensor under the first name of its entry. `aliases` are further names for some of them.
NamedTensors under_own_names(const detail::ParameterStore& store, const NamedTensors& given,
                             const Metadata& aliases, const std::string& source) {
  NamedTensors result;
  const auto place = [&](const std::string& name, const Tensor& tensor) {
    const auto* entry = store.find(name);
    const auto [known, is_new] = result.emplace(entry != nullptr ? entry->names[0] : name, tensor);
    if (!is_new && !same_bytes(known->second, tensor)) {
      throw Error("{} does not fit: '{}' is tied to '{}' here, but their values differ", source,
                  name, known->first);
    }
  };
  for (const auto& [name, tensor] : given) {
    if (!tensor.defined()) throw Error("{} does not fit: '{}' is undefined", source, name);
    place(name, tensor);
  }
  for (const auto& [alias, name] : aliases) {
    if (store.find(alias) == nullptr || !given.contains(name)) continue;
    place(alias, given.at(name));
    if (store.find(name) == nullptr) result.erase(name);
  }
  return result;
}

struct StoredWeights {
  NamedTensors tensors;
  Metadata aliases = {};
};

StoredWeights weights_in(const detail::InputFile& file) {
  detail::SafetensorsFile stored = detail::read_safetensors(file);
  const bool is_heeds = detail::StoredFormat::is_heeds(stored.metadata);
  if (is_heeds) weights_format.check(stored.metadata, file.path());
  StoredWeights weights{detail::from_int8(std::move(stored.tensors), stored.metadata, file.path())};
  for (const auto& [key, name] : stored.metadata) {
    if (is_heeds && key.starts_with(alias_prefix))
      weights.aliases[key.substr(alias_prefix.size())] = name;
  }
  return weights;
}

}  // namespace

void Parameters::save(const std::filesystem::path& path, const WeightFileOptions& options) const {
  Metadata metadata = weights_format.metadata();
  for (const auto& [tensor, names] : store().entries()) {
    for (std::size_t i = 1; i < names.size(); ++i)
      metadata[std::string(alias_prefix) + names[i]] = names[0];
  }
  save_safetensors(path, options.int8 ? detail::to_int8(state(), metadata) : state(), metadata,
                   {.narrow_integers = options.int8});
}

void Parameters::round_to_int8() {
  Metadata metadata;
  NamedTensors rounded = detail::to_int8(state(), metadata);
  load_state(detail::from_int8(std::move(rounded), metadata, "round_to_int8"));
}

void Parameters::load(const std::filesystem::path& path) {
  const auto [tensors, aliases] = weights_in(detail::InputFile(path));
  detail::restore(state(), under_own_names(store(), tensors, aliases, path), path);
}

Parameters load_parameters(const std::filesystem::path& path,
                           const std::function<void(const Scope&)>& build) {
  return load_parameters(detail::InputFile(path), build);
}

Parameters load_parameters(const detail::InputFile& file,
                           const std::function<void(const Scope&)>& build) {
  StoredWeights stored = weights_in(file);
  Parameters parameters;
  parameters.store().loaded = stored.tensors;
  const auto writes = [&] {
    std::uint64_t count = 0;
    for (const auto& [name, tensor] : stored.tensors) count += detail::storage(tensor).version();
    return count;
  };
  const std::uint64_t before = writes();
  build(parameters.root());
  parameters.store().loaded.reset();
  // A layer that adjusts its first values has written over what was read.
  if (writes() != before) stored = weights_in(file);
  detail::restore(parameters.state(),
                  under_own_names(parameters.store(), stored.tensors, stored.aliases, file.path()),
                  file.path());
  return parameters;
}

NamedTensors Parameters::snapshot() const { return detail::snapshot(state()); }

void Parameters::load_state(const NamedTensors& given) {
  const std::string source = "load_state: the state";
  detail::restore(state(), under_own_names(store(), given, {}, source), source);
}

}  // namespace heed::nn
