#include "optim/src/fit/checkpoint_folder.h"

#include <heed/nn/lora.h>

#include "core/internal/stamp.h"
#include "nn/internal/stored_state.h"

namespace heed::detail {
namespace {

constexpr StoredFormat checkpoint_format{"heed-checkpoint", 2};

// These keys are part of the format. An option that is added must be left out at its default, as
// `goal` is, or older checkpoints would not resume.
Metadata deciding_options(const optim::FitOptions& options, Index batches_per_epoch) {
  Metadata deciding{{"epochs", fmt::format("{}", options.epochs)},
                    {"seed", fmt::format("{}", options.seed)},
                    {"clip_norm", fmt::format("{}", options.clip_norm)},
                    {"accumulate", fmt::format("{}", options.accumulate)},
                    {"minimize", options.minimize},
                    {"maximize", options.maximize},
                    {"patience", fmt::format("{}", options.patience)},
                    {"keep_best", fmt::format("{}", options.keep_best)},
                    {"batches", fmt::format("{}", batches_per_epoch)}};
  if (const auto& plateau = options.plateau) {
    deciding["plateau.factor"] = fmt::format("{}", plateau->factor);
    deciding["plateau.patience"] = fmt::format("{}", plateau->patience);
    deciding["plateau.threshold"] = fmt::format("{}", plateau->threshold);
  }
  if (const auto& average = options.average) {
    deciding["average.decay"] = fmt::format("{}", average->decay);
    deciding["average.every"] = fmt::format("{}", average->every);
    deciding["average.after"] = fmt::format("{}", average->after);
  }
  if (options.goal) deciding["goal"] = fmt::format("{}", *options.goal);
  return deciding;
}

// How `now` differs from the entries of `stored` that start with `prefix`; empty if it does not.
std::string changes(const Metadata& stored, const std::string& prefix, const Metadata& now) {
  std::map<std::string, std::pair<std::string, std::string>> both;
  for (const auto& [key, value] : stored) {
    if (key.starts_with(prefix)) both[key.substr(prefix.size())].first = value;
  }
  for (const auto& [name, value] : now) both[name].second = value;
  std::string text;
  for (const auto& [name, values] : both) {
    const auto& [old, current] = values;
    if (old == current) continue;
    text += fmt::format("{}{} was {} and is now {}", text.empty() ? "" : "; ", name,
                        old.empty() ? "not set" : old, current.empty() ? "not set" : current);
  }
  return text;
}

// Release 1.0 stored none.
constexpr const char* checksum_key = "checksum";

std::string checksum_of(const NamedTensors& tensors) {
  std::vector<std::uint64_t> hashes;
  for (const auto& [name, tensor] : tensors) hashes.push_back(hash_elements(tensor));
  const std::span<const std::byte> bytes = std::as_bytes(std::span(hashes));
  return fmt::format("{:016x}", hash_bytes(bytes.data(), bytes.size()));
}

}  // namespace

RunIdentity::RunIdentity(const nn::Parameters& parameters, const optim::FitOptions& options,
                         const BatchSource& train, std::size_t optimizers)
    : identity_(options.checkpoint.identity),
      fit_options_(deciding_options(options, train.size)),
      batching_(train.batching) {
  if (optimizers > 1) fit_options_["optimizers"] = std::to_string(optimizers);
  for (const auto& [name, settings] : lora_settings(parameters)) {
    fit_options_["lora_scale:" + name] = fmt::format("{}", settings.scale);
    fit_options_["lora_dropout:" + name] = fmt::format("{}", settings.dropout);
  }
}

StoredCheckpoint RunIdentity::store(const Checkpoint& checkpoint) const {
  StoredCheckpoint stored{{}, to_metadata(checkpoint.state)};
  stored.metadata.merge(checkpoint_format.metadata());
  for (const auto& [name, value] : identity_) stored.metadata["identity:" + name] = value;
  for (const auto& [name, value] : fit_options_) stored.metadata["option:" + name] = value;
  for (const auto& [name, value] : batching_) stored.metadata["loader:" + name] = value;
  for (const auto& [name, value] : checkpoint.frozen)
    stored.metadata[std::string(frozen_prefix) + name] = value;
  for (const auto& [owner, part] : checkpoint.parts) {
    for (const auto& [name, tensor] : part)
      stored.tensors[fmt::format("{}/{}", owner, name)] = tensor;
  }
  return stored;
}

std::string RunIdentity::changes_since(const Metadata& stored) const {
  // The caller's own identity come first, since one change there may show twice in ours.
  const std::string changed = changes(stored, "identity:", identity_);
  return changed.empty() ? changes(stored, "option:", fit_options_) : changed;
}

std::string RunIdentity::loader_changes_since(const Metadata& stored) const {
  return stored.contains("loader:examples") ? changes(stored, "loader:", batching_) : "";
}

Checkpoint unpacked(const StoredCheckpoint& stored) {
  Checkpoint checkpoint{fit_state_from(stored.metadata), {}};
  for (const auto& [name, tensor] : stored.tensors) {
    const std::size_t slash = name.find('/');
    checkpoint.parts[name.substr(0, slash)][name.substr(slash + 1)] = tensor;
  }
  for (const auto& [key, value] : stored.metadata) {
    if (key.starts_with(frozen_prefix)) checkpoint.frozen[key.substr(frozen_prefix.size())] = value;
  }
  return checkpoint;
}

CheckpointFolder::CheckpointFolder(const optim::CheckpointOptions& options)
    : lock_(options.folder), file_(options.folder / optim::checkpoint_file) {
  remove_unfinished_copies(file_);
  std::error_code error;
  if (options.resume || !exists(file_, error)) return;
  if (!options.overwrite) {
    throw Error(
        "{} already holds a checkpoint; set `resume` or `overwrite`, or choose another folder",
        options.folder.string());
  }
  if (!remove(file_, error)) throw Error("cannot remove {}: {}", file_.string(), error.message());
}

std::optional<Checkpoint> CheckpointFolder::load(const RunIdentity& identity) const {
  if (std::error_code error; !exists(file_, error) && !error) return std::nullopt;
  const Metadata metadata = load_safetensors_metadata(file_);
  checkpoint_format.check(metadata, file_);
  if (const std::string changed = identity.changes_since(metadata); !changed.empty()) {
    throw Error(
        "cannot resume from {}: {}{}", file_.parent_path().string(), changed,
        changed.starts_with("epochs ") ? "; to train on, start a new run from its weights" : "");
  }
  if (const std::string changed = identity.loader_changes_since(metadata); !changed.empty())
    throw Error("cannot resume from {}: in the loader, {}", file_.parent_path().string(), changed);
  const NamedTensors tensors = load_safetensors(file_);
  try {
    if (metadata.contains(checksum_key) && metadata.at(checksum_key) != checksum_of(tensors))
      throw Error("its tensors do not match their checksum");
    return unpacked({tensors, metadata});
  } catch (const Error& error) {
    throw Error("{} is damaged: {}", file_.string(), error.what());
  }
}

void CheckpointFolder::save(const StoredCheckpoint& checkpoint) const {
  Metadata metadata = checkpoint.metadata;
  metadata[checksum_key] = checksum_of(checkpoint.tensors);
  save_safetensors(file_, checkpoint.tensors, metadata);
}

}  // namespace heed::detail
