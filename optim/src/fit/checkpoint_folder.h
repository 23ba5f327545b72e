#pragma once

#include <heed/core/detail/files.h>

#include "optim/src/fit/fit_state.h"

namespace heed::detail {

struct Checkpoint {
  FitState state;
  // By owner: "weights", "optimizer", "optimizer2" and so on, "best", "average" and "plateau".
  std::map<std::string, NamedTensors> parts;
  Metadata frozen = {};  // The signatures of the weights that are left out, by name.
};

// As a file holds it, with its run's identity.
struct StoredCheckpoint {
  NamedTensors tensors;
  Metadata metadata;
};

// Whatever decides a run's result. A checkpoint serves only a run with the same identity.
class RunIdentity {
 public:
  RunIdentity(const nn::Parameters& parameters, const optim::FitOptions& options,
              const BatchSource& train, std::size_t optimizers);

  StoredCheckpoint store(const Checkpoint& checkpoint) const;
  // How these differ from the stored ones, in words; empty if they do not.
  std::string changes_since(const Metadata& stored) const;
  // The same for the loader, of which a checkpoint of release 1.0 says nothing.
  std::string loader_changes_since(const Metadata& stored) const;

 private:
  Metadata identity_, fit_options_, batching_;
};

Checkpoint unpacked(const StoredCheckpoint& stored);

// A run's sole use of its checkpoint folder.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(const optim::CheckpointOptions& options);

  // What to carry on from, if anything. An error if it belongs to another run.
  std::optional<Checkpoint> load(const RunIdentity& identity) const;
  void save(const StoredCheckpoint& checkpoint) const;

  const std::filesystem::path& file() const { return file_; }

 private:
  FolderLock lock_;
  std::filesystem::path file_;
};

}  // namespace heed::detail
