// What a job says as it goes.
#pragma once

#include <heed/models/jobs.h>

#include "terminal/interrupt.h"
#include "terminal/progress.h"

namespace heed::cli {

class Narrator {
 public:
  Narrator();
  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;

  // For `on_start`. From the first step on there is work to save, so Ctrl-C waits for the job.
  std::function<void(const models::TrainingPlan&)> defer_interrupts();
  // Takes any progress bar off the screen.
  void clear();

  models::Observer observer;

 private:
  void show(const models::Progress& progress);

  std::optional<ProgressBar> bar_;
  models::Progress last_;
  std::optional<DeferInterrupts> deferral_;
};

}  // namespace heed::cli
