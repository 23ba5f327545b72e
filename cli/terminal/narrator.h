// What a job says as it goes.
#pragma once

#include <heed/models/jobs.h>

#include "terminal/interrupt.h"
#include "terminal/progress.h"

namespace heed::cli {

class Narrator {
 public:
  Narrator() {
    observer.on_note = [this](const std::string& line) {
      clear();
      note("{}", printable(with_flags(line)));
    };
    observer.on_warning = [this](const std::string& line) { observer.on_note("Warning: " + line); };
    observer.on_progress = [this](const models::Progress& progress) { show(progress); };
    observer.should_interrupt = is_interrupted;
  }

  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;

  // For `on_start`. From the first step on there is work to save, so Ctrl-C waits for the job.
  std::function<void(const models::TrainingPlan&)> defer_interrupts() {
    return [this](const models::TrainingPlan&) {
      if (!deferral_) deferral_.emplace();
    };
  }

  // Takes any progress bar off the screen.
  void clear() {
    if (bar_) bar_->clear();
  }

  models::Observer observer;

 private:
  // Each stage, file or training has a bar and a rate of its own.
  void show(const models::Progress& progress) {
    if (progress.stage != last_.stage || progress.total != last_.total ||
        progress.done < last_.done) {
      const bool is_bytes = progress.unit == "bytes";
      bar_.emplace(progress.stage, is_bytes ? "MB" : progress.unit, is_bytes ? 1e6 : 1);
    }
    last_ = progress;
    bar_->update(progress.done, progress.total, progress.detail);
  }

  std::optional<ProgressBar> bar_;
  models::Progress last_;
  std::optional<DeferInterrupts> deferral_;
};

}  // namespace heed::cli
