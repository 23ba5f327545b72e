#include "optim/src/checkpoint_folder.h"

#include "core/kernels/stored_state.h"

namespace heed::detail {
namespace {

constexpr StoredFormat checkpoint_format{"heed-checkpoint", 1};

Metadata deciding_options(const optim::FitOptions& options, Index batches_per_epoch) {
  Metadata deciding{{"epochs", fmt::format("{}", options.epochs)},
                    {"seed", fmt::format("{}", options.seed)},
                    {"clip_norm", fmt::format("{}", options.clip_norm)},
                    {"accumulate", fmt::format("{}", options.accumulate)},
                    {"minimize", options.minimize},
                    {"maximize", options.maximize},
                    {"patience", fmt::format("{}", options.patience)},
                    {"keep_best", fmt::format("{}", options.keep_best)},
                    {"the number of batches", fmt::format("{}", batches_per_epoch)}};
  if (const auto& plateau = options.plateau) {
    deciding["plateau"] =
        fmt::format("{{{}, {}, {}}}", plateau->factor, plateau->patience, plateau->threshold);
  }
  if (const auto& average = options.average) {
    deciding["average"] = fmt::format("{{{}, {}}}", average->decay, average->every);
    if (average->after != 0) deciding["the average's start"] = fmt::format("{}", average->after);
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

}  // namespace

CheckpointFolder::CheckpointFolder(const optim::FitOptions& options, Index batches_per_epoch)
    : options_(options.checkpoint),
      lock_(options_.folder),
      file_(options_.folder / optim::checkpoint_file),
      fit_options_(deciding_options(options, batches_per_epoch)) {
  remove_unfinished_copies(file_);
  std::error_code error;
  if (options_.resume || !exists(file_, error)) return;
  if (!options_.overwrite) {
    throw Error("{} already holds a checkpoint; set resume or overwrite, or choose another folder",
                options_.folder.string());
  }
  if (!remove(file_, error)) throw Error("cannot remove {}: {}", file_.string(), error.message());
}

std::optional<Checkpoint> CheckpointFolder::load() const {
  if (std::error_code error; !exists(file_, error) && !error) return std::nullopt;
  const Metadata metadata = load_safetensors_metadata(file_);
  checkpoint_format.check(metadata, file_);
  // The caller's own terms come first, since one change there may show twice in ours.
  std::string changed = changes(metadata, "identity:", options_.identity);
  if (changed.empty()) changed = changes(metadata, "option:", fit_options_);
  if (!changed.empty()) throw Error("cannot resume from {}: {}", options_.folder.string(), changed);

  Checkpoint checkpoint;
  try {
    checkpoint.state = fit_state_from(metadata);
  } catch (const Error& error) {
    throw Error("{} is damaged: {}", file_.string(), error.what());
  }
  for (const auto& [name, tensor] : load_safetensors(file_)) {
    const std::size_t slash = name.find('/');
    checkpoint.parts[name.substr(0, slash)][name.substr(slash + 1)] = tensor;
  }
  return checkpoint;
}

void CheckpointFolder::save(const Checkpoint& checkpoint) const {
  Metadata metadata = to_metadata(checkpoint.state);
  metadata.merge(checkpoint_format.metadata());
  for (const auto& [name, value] : options_.identity) metadata["identity:" + name] = value;
  for (const auto& [name, value] : fit_options_) metadata["option:" + name] = value;
  NamedTensors tensors;
  for (const auto& [owner, part] : checkpoint.parts) {
    for (const auto& [name, tensor] : part) tensors[fmt::format("{}/{}", owner, name)] = tensor;
  }
  save_safetensors(file_, tensors, metadata);
}

}  // namespace heed::detail
