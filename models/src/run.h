// A training run's hold on its folder, whatever its task.
#pragma once

#include <heed/core/files.h>
#include <heed/models/run_folder.h>

#include "models/src/new_folders.h"

namespace heed::models {

class Run {
 public:
  // Checks the folder and locks it. With no folder, or on any rank but 0, a Run does nothing.
  explicit Run(RunOptions options);

  bool has_folder() const { return lock_.has_value(); }

  // For `fit`. Each checkpoint also brings metrics.jsonl up to date.
  optim::CheckpointOptions checkpoints(Metadata identity) const;
  void log(const optim::History& history) const;

 private:
  RunOptions options_;
  std::optional<detail::FolderLock> lock_;
  NewFolders folders_;  // Goes first, so that no other run has the folder when it is removed.
};

// FNV-1a over several parts. It is there to notice accidents, not tampering.
class Checksum {
 public:
  void add(std::string_view bytes);
  void add(Index number) { mix(static_cast<std::uint64_t>(number)); }
  void add(const NamedTensors& tensors);
  std::string text() const { return fmt::format("checksum {:016x}", hash_); }

 private:
  void mix(std::uint64_t value) { hash_ = (hash_ ^ value) * 0x100000001b3; }

  std::uint64_t hash_ = 0xcbf29ce484222325;
};

std::string checksum_of(const NamedTensors& tensors);

}  // namespace heed::models
