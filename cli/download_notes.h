#pragma once

#include <heed/core/dtype.h>

#include <utility>

#include "progress.h"

namespace heed::cli {

// A download's progress. Ctrl-C may end it at any moment, since the next run resumes it.
class DownloadNotes {
 public:
  explicit DownloadNotes(std::string what) : what_(std::move(what)) {}

  void operator()(Index done, Index total) {
    if (!std::exchange(has_begun_, true)) note("Downloading {}", printable(what_));
    // Each file has a bar of its own, whose rate leaves out what an earlier run fetched.
    if (std::exchange(total_, total) != total) progress_.emplace("downloading", "MB", 1e6);
    if (done > 0) progress_->update(done, total);
    if (done == total) progress_->clear();
  }

 private:
  std::string what_;
  bool has_begun_ = false;
  Index total_ = -1;
  std::optional<Progress> progress_;
};

}  // namespace heed::cli
