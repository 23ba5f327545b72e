#pragma once

#include <heed/core/files.h>

#include "optim/src/fit_state.h"

namespace heed::detail {

struct Checkpoint {
  FitState state;
  // By owner: "weights", "optimizer", "best", "average" and "plateau".
  std::map<std::string, NamedTensors> parts;
};

// A run's sole use of its checkpoint folder.
class CheckpointFolder {
 public:
  CheckpointFolder(const optim::FitOptions& options, Index batches_per_epoch);

  // What to carry on from, if anything. An error if it belongs to another run.
  std::optional<Checkpoint> load() const;
  void save(const Checkpoint& checkpoint) const;

  const std::filesystem::path& file() const { return file_; }

 private:
  const optim::CheckpointOptions& options_;
  FolderLock lock_;
  std::filesystem::path file_;
  Metadata fit_options_;  // Those that decide the result.
};

}  // namespace heed::detail
