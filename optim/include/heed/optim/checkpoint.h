// Checkpoints of `fit`: a run that is stopped, however abruptly, resumes to the same bits.
//
//     optim::fit(parameters, adam, loader, loss,
//                {.epochs = 10, .checkpoint = {.folder = "runs/mine", .resume = true}});
#pragma once

#include <heed/core/safetensors.h>
#include <heed/optim/reports.h>

#include <filesystem>
#include <functional>

namespace heed::optim {

struct CheckpointOptions {
  /// Holds one file, replaced atomically, and serves one run at a time. Empty for no checkpoints.
  std::filesystem::path folder = {};
  /// Carries on from the folder's checkpoint, or starts from the beginning if there is none.
  bool resume = false;
  /// Discards the folder's checkpoint. With neither this nor `resume`, finding one is an error.
  bool overwrite = false;
  /// There is also one at each epoch's end, and on an interruption.
  double every_seconds = 60;
  /// What `fit` cannot see and must not change, such as {{"dropout", "0.1"}, {"data", checksum}}.
  /// Resuming with other values is an error that names them.
  Metadata identity = {};
  /// Told how many steps the checkpoint had taken.
  std::function<void(Index step)> on_resume = {};
  std::function<void(const History&)> on_save = {};
  /// Leaves out the frozen parameters, which must then have the same values on resuming. By
  /// default, so if the model has LoRA adapters.
  std::optional<bool> trainable_only = {};
};

/// The checkpoint's file within its folder.
inline constexpr const char* checkpoint_file = "state.safetensors";

}  // namespace heed::optim
