// Saving and loading Parameters. A tied tensor is stored once; the metadata maps its other names to
// that one.
#include <heed/autograd/detail/leaf.h>
#include <heed/core/safetensors.h>
#include <heed/nn/lora.h>

#include <cstring>

#include "core/internal/element_source.h"
#include "nn/internal/stored_state.h"
#include "nn/src/int8/int8_weights.h"
#include "nn/src/parameters/parameter_store.h"

namespace heed::nn {
namespace {

// A file is of version 2 only if it needs to be, because it has int8 blocks.
constexpr detail::StoredFormat weights_format{"heed-weights", 2},
    plain_weights_format{"heed-weights", 1};
constexpr std::string_view alias_prefix = "alias:", lora_prefix = "lora_scale:";

bool same_bytes(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.dtype() != b.dtype()) return false;
  const Tensor first = detail::dense(a), second = detail::dense(b);
  return std::memcmp(detail::elements<char>(first), detail::elements<char>(second),
                     a.numel() * element_size(a.dtype())) == 0;
}

struct StoredWeights {
  NamedTensors tensors;
  Metadata metadata = {};  // Empty in another framework's file.

  // The entries of the metadata whose keys start with `prefix`, without it.
  Metadata section(std::string_view prefix) const {
    Metadata entries;
    for (const auto& [key, value] : metadata) {
      if (key.starts_with(prefix)) entries[key.substr(prefix.size())] = value;
    }
    return entries;
  }
};

StoredWeights weights_in(const detail::InputFile& file) {
  detail::NamedBytes steps;
  detail::SafetensorsFile stored = detail::open_safetensors(file, steps);
  const bool is_heeds = detail::StoredFormat::is_heeds(stored.metadata);
  if (is_heeds) weights_format.check(stored.metadata, file.path());
  detail::from_int8(stored, std::move(steps), file.path());
  return {std::move(stored.tensors), is_heeds ? stored.metadata : Metadata()};
}

// One load. It matches the file's tensors to the model's, and only then writes.
class WeightLoad {
 public:
  WeightLoad(const Parameters& parameters, const StoredWeights& stored, const LoadOptions& options,
             std::string source)
      : parameters_(parameters),
        store_(detail::store_of(parameters)),
        stored_(stored),
        options_(options),
        source_(std::move(source)) {}

  LoadReport run() {
    match_tensors();
    check_lora_scales();
    NamedTensors targets, given;
    for (const auto& [name, stored_name] : matches_) {
      targets[name] = store_.find(name)->tensor;
      given[name] = stored_.tensors.at(stored_name);
    }
    const auto scope = store_.matching("load", options_.into);
    if (options_.strict) {
      check_adapters();
      check_frozen();
      // `restore` lists what is on one side only.
      for (const auto* entry : scope) {
        const std::string& name = entry->names[0];
        if (!mismatched_.contains(name) && !already_there_.contains(name))
          targets[name] = entry->tensor;
      }
      for (const auto& [stored_name, name] : homeless_) {
        if (!wanted_.contains(stored_name)) given[name] = stored_.tensors.at(stored_name);
      }
    }
    if (given.empty() && already_there_.empty() && (targets.empty() || !options_.from.empty()) &&
        !scope.empty()) {
      throw Error("{} does not fit: none of its {} tensors{} matches one here, such as '{}'",
                  source_, stored_.tensors.size(),
                  options_.from.empty() ? "" : " is under '" + options_.from + "' and",
                  scope.front()->names[0]);
    }
    detail::restore(targets, given, source_);
    return report();
  }

 private:
  // Empty if the options skip it.
  std::string name_here(const std::string& stored_name) const {
    if (!detail::is_under(stored_name, options_.from)) return {};
    const std::size_t cut = options_.from.empty() ? 0 : options_.from.size() + 1;
    if (cut > stored_name.size()) return options_.into.empty() ? stored_name : options_.into;
    std::string name = stored_name.substr(cut);
    if (options_.rename) name = options_.rename(name);
    return name.empty() || options_.into.empty() ? name : options_.into + "." + name;
  }

  void match_tensors() {
    for (const auto& [name, tensor] : stored_.tensors) {
      if (!tensor.defined()) throw Error("{} does not fit: '{}' is undefined", source_, name);
      const std::string here = name_here(name);
      if (!here.empty() && !match(here, name)) homeless_[name] = here;
    }
    for (const auto& [alias, name] : stored_.section(alias_prefix)) {
      if (stored_.tensors.contains(name)) match(name_here(alias), name);
    }
  }

  // Returns whether the model has a tensor `name`.
  bool match(const std::string& name, const std::string& stored_name) {
    const auto* entry = store_.find(name);
    if (entry == nullptr) return false;
    wanted_.insert(stored_name);
    const Tensor& value = stored_.tensors.at(stored_name);
    if (options_.ignore_mismatched_sizes && !detail::can_restore(entry->tensor, value)) {
      mismatched_.insert(entry->names[0]);
      return true;
    }
    used_.insert(stored_name);
    const auto [known, is_new] = matches_.emplace(entry->names[0], stored_name);
    if (!is_new && !same_bytes(stored_.tensors.at(known->second), value)) {
      throw Error("{} does not fit: '{}' is tied to '{}' here, but their values differ", source_,
                  stored_name, known->second);
    }
    return true;
  }

  void check_lora_scales() const {
    const auto adapters = detail::lora_settings(parameters_);
    for (const auto& [name, scale] : stored_.section(lora_prefix)) {
      const auto adapter = adapters.find(name_here(name));
      if (adapter == adapters.end() || !used_.contains(name)) continue;
      if (const double now = adapter->second.scale; fmt::format("{}", now) != scale) {
        throw Error(
            "{} does not fit: '{}' had the scale {}, and now has {}; give add_lora the same rank "
            "and alpha",
            source_, name, scale, now);
      }
    }
  }

  void check_adapters() const {
    for (const auto& [name, scale] : stored_.section(lora_prefix)) {
      if (homeless_.contains(name))
        throw Error(
            "{} has the LoRA adapter '{}', which this model lacks; call add_lora before loading it",
            source_, name);
    }
    for (const auto& [name, settings] : detail::lora_settings(parameters_)) {
      if (!matches_.contains(name) && !mismatched_.contains(name) &&
          detail::is_under(name, options_.into) && store_.find(name)->tensor.requires_grad())
        throw Error(
            "{} lacks the LoRA adapter '{}'; load a base model before add_lora, or set `strict` to "
            "false",
            source_, name);
    }
  }

  void check_frozen() {
    for (const auto& [name, signature] : stored_.section(detail::frozen_prefix)) {
      const auto* entry = store_.find(name_here(name));
      if (entry == nullptr) continue;
      if (detail::frozen_signature(entry->tensor) != signature) {
        throw Error(
            "{} holds only what trained, and its frozen '{}' had other values than here; load the "
            "same base weights first, or set `strict` to false",
            source_, name);
      }
      if (!matches_.contains(entry->names[0])) already_there_.insert(entry->names[0]);
    }
  }

  LoadReport report() const {
    LoadReport report;
    for (const auto& [name, tensor] : parameters_.state()) {
      if (matches_.contains(name) || already_there_.contains(name)) continue;
      report.missing.push_back(name);
      if (mismatched_.contains(name)) report.mismatched.push_back(name);
    }
    for (const auto& [name, tensor] : stored_.tensors) {
      if (!used_.contains(name)) report.unexpected.push_back(name);
    }
    return report;
  }

  const Parameters& parameters_;
  const detail::ParameterStore& store_;
  const StoredWeights& stored_;
  const LoadOptions& options_;
  const std::string source_;

  // By the model's names. A tied tensor goes by its first.
  std::map<std::string, std::string> matches_;  // To the file's.
  std::set<std::string> mismatched_, already_there_;
  // By the file's names.
  std::map<std::string, std::string> homeless_;  // To the names that the model lacks.
  std::set<std::string> wanted_, used_;
};

// The parameters take over the tensors that `read` gives.
Parameters built_on(const std::function<StoredWeights()>& read, const std::string& source,
                    const std::function<void(const Scope&)>& build) {
  StoredWeights stored = read();
  Parameters parameters;
  detail::store_of(parameters).loaded = stored.tensors;
  const auto writes = [&] {
    std::uint64_t count = 0;
    for (const auto& [name, tensor] : stored.tensors) count += detail::storage(tensor).version();
    return count;
  };
  const std::uint64_t before = writes();
  build(parameters.root());
  detail::store_of(parameters).loaded.reset();
  // A layer that adjusts its first values has written over what was read.
  if (writes() != before) stored = read();
  WeightLoad(parameters, stored, {}, source).run();
  return parameters;
}

}  // namespace

void Parameters::save(const std::filesystem::path& path, const WeightFileOptions& options) const {
  detail::SafetensorsFile file;
  auto& [tensors, metadata] = file;
  for (const auto& [tensor, names] : store().entries()) {
    if (options.trainable_only && detail::leaf_of(tensor) != nullptr && !tensor.requires_grad()) {
      const std::string signature = detail::frozen_signature(tensor);
      for (const std::string& name : names)
        metadata[std::string(detail::frozen_prefix) + name] = signature;
      continue;
    }
    tensors[names[0]] = tensor;
    for (std::size_t i = 1; i < names.size(); ++i)
      metadata[std::string(alias_prefix) + names[i]] = names[0];
  }
  for (const auto& [name, settings] : detail::lora_settings(*this))
    metadata[std::string(lora_prefix) + name] = fmt::format("{}", settings.scale);
  const detail::NamedBytes steps = options.int8 ? detail::to_int8(file) : detail::NamedBytes();
  metadata.merge(
      (detail::has_int8_blocks(metadata) ? weights_format : plain_weights_format).metadata());
  detail::write_safetensors(path, file, steps);
}

void Parameters::round_to_int8() { detail::round_to_int8(state()); }
void Parameters::quantize() { detail::quantize_in_place(state()); }

// All is read before anything is written, so that a failed read changes nothing.
LoadReport Parameters::load(const std::filesystem::path& path, const LoadOptions& options) {
  const StoredWeights stored = weights_in(detail::InputFile(path));
  detail::read_deferred(stored.tensors);
  return WeightLoad(*this, stored, options, path).run();
}

Parameters load_parameters(const std::filesystem::path& path,
                           const std::function<void(const Scope&)>& build) {
  Parameters parameters = detail::open_parameters(detail::InputFile(path), build);
  detail::read_deferred(parameters.state());
  return parameters;
}

NamedTensors Parameters::snapshot() const { return detail::snapshot(state()); }

LoadReport Parameters::load_state(const NamedTensors& state, const LoadOptions& options) {
  return WeightLoad(*this, {state}, options, "load_state: the state").run();
}

}  // namespace heed::nn

namespace heed::detail {

nn::Parameters open_parameters(const InputFile& file,
                               const std::function<void(const nn::Scope&)>& build) {
  return nn::built_on([&] { return nn::weights_in(file); }, file.path(), build);
}

nn::Parameters copy_parameters(const NamedTensors& given,
                               const std::function<void(const nn::Scope&)>& build) {
  const auto copies = [&] {
    nn::StoredWeights all;
    for (const auto& [name, tensor] : given) all.tensors[name] = deferred_copy(tensor);
    return all;
  };
  return nn::built_on(copies, "load_state: the state", build);
}

}  // namespace heed::detail
