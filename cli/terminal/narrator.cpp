#include "terminal/narrator.h"

namespace heed::cli {

Narrator::Narrator() {
  observer.on_note = [this](const std::string& line) {
    clear();
    note("{}", printable(with_flags(line)));
  };
  observer.on_warning = [this](const std::string& line) { observer.on_note("Warning: " + line); };
  observer.on_progress = [this](const models::Progress& progress) { show(progress); };
  observer.should_interrupt = is_interrupted;
}

std::function<void(const models::TrainingPlan&)> Narrator::defer_interrupts() {
  return [this](const models::TrainingPlan&) {
    if (!deferral_) deferral_.emplace();
  };
}

void Narrator::clear() {
  if (bar_) bar_->clear();
}

// Each stage, file or training has a bar and a rate of its own.
void Narrator::show(const models::Progress& progress) {
  if (progress.stage != last_.stage || progress.total != last_.total ||
      progress.done < last_.done) {
    const bool is_bytes = progress.unit == "bytes";
    bar_.emplace(progress.stage, is_bytes ? "MB" : progress.unit, is_bytes ? 1e6 : 1);
  }
  last_ = progress;
  bar_->update(progress.done, progress.total, progress.detail);
}

}  // namespace heed::cli
