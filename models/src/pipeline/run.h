// A training run's hold on its folder, whatever its task.
#pragma once

#include <heed/core/detail/files.h>
#include <heed/models/run_folder.h>

#include "models/src/pipeline/checksum.h"
#include "models/src/store/new_folders.h"

namespace heed::models {

// Which of a run's trainings this is. A teacher labels texts for its student, and a model that is
// taken as it is has none.
enum class Stage { only, teacher, student, none };

// Throws now what a run would throw about its folder later. Leaves nothing behind.
void check_run_folder(const RunOptions& run);

// What the checkpoint of the folder's first training must not change; empty if there is none.
Metadata checkpoint_identity(const std::filesystem::path& folder);

class Run {
 public:
  // Checks the folder and locks it. With no folder, or on any rank but 0, a Run does nothing.
  explicit Run(RunOptions options);

  bool has_folder() const { return lock_.has_value(); }
  // Such a run goes on by that release's rules.
  bool began_in_release_1() const { return began_in_release_1_; }

  // For `fit`. Each checkpoint also brings metrics.jsonl up to date. It first removes those of an
  // earlier run or, to resume, checks that they are of the same stages.
  optim::CheckpointOptions checkpoints(Metadata identity, Stage stage) const;
  // In place of those, for a training that is too short to save: its checkpoint has only the
  // identity, so that resuming the run repeats that training and no other.
  void note_identity(const Metadata& identity, Stage stage) const;
  void log(const optim::History& history) const;

 private:
  RunOptions options_;
  bool began_in_release_1_;
  std::optional<detail::FolderLock> lock_;
  NewFolders folders_;  // Goes first, so that no other run has the folder when it is removed.
};

}  // namespace heed::models
