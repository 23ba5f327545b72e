#pragma once

#include <heed/core/dtype.h>

#include "interrupt.h"
#include "progress.h"

namespace heed::cli {

// A download's progress. From its first bytes on, Ctrl-C lets it remove its unfinished file.
class DownloadNotes {
 public:
  explicit DownloadNotes(std::string what) : what_(std::move(what)) {}

  void operator()(Index done, Index total) {
    if (!downloading_) {
      downloading_.emplace();
      note("Downloading {}", printable(what_));
    }
    check_interrupt();
    progress_.update(done, total);
    if (done == total) progress_.clear();
  }

 private:
  std::string what_;
  Progress progress_{"downloading", "MB", 1e6};
  std::optional<DeferInterrupts> downloading_;
};

}  // namespace heed::cli
