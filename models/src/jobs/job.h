// One job's inputs, and its voice.
#pragma once

#include <heed/models/jobs.h>

#include <chrono>

#include "models/src/pipeline/model_state.h"

namespace heed::models {

using detail::counted, detail::grouped, detail::listed, detail::percent, detail::shortened;

class Job {
 public:
  Job(DataOptions its_data, std::uint64_t its_seed, Observer its_observer)
      : data(std::move(its_data)), seed(its_seed), observer(std::move(its_observer)) {}

  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) const {
    note_lines({fmt::format(format, std::forward<Args>(args)...)});
  }
  void note_lines(const Lines& lines) const;
  // Each warning is given once, and kept for the result.
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    add_warning(fmt::format(format, std::forward<Args>(args)...));
  }
  // Warns if so many of a split's examples were seen before that it matters.
  void warn_of_overlap(Index overlap, Index examples, std::string_view split);
  void warn_if_few(Index training_examples);
  // Of rows that gave no example, and of labels that were respelled.
  void warn_of_changes(const datasets::ReadReport& report);

  // These also check for an interrupt.
  OnProgress progress(std::string stage, std::string unit) const;
  OnProgress download(std::string what) const;
  void check_interrupt() const;

  // Adds callbacks that tell the observer about the training.
  void narrate(TrainOptions& options);

  bool holds_out_test() const { return examples.empty(); }
  // Whether `splits` should have a test, and were too small to give one.
  bool lacks_test(const auto& splits) const { return holds_out_test() && splits.test.empty(); }

  // Since the job began, to milliseconds.
  double seconds() const;

  DataOptions data;
  std::uint64_t seed;
  Observer observer;
  Lines warnings;
  // What the names in `data` stand for, in a job that reads no files. Its training has no test.
  std::map<std::string, const datasets::Examples*> examples;
  // While the files of `more_data` are read: the first file's columns, and the classes so far.
  Reading joined_columns;
  Lines joined_classes;

 private:
  void add_warning(const std::string& sentence);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  TrainingPlan plan_;                         // Of the training that is under way.
  double losses_ = 0, weight_of_losses_ = 0;  // Their exponential moving average.
};

// As in "BLEU 40.20, WER 41.00%". Those that `values` lacks are left out.
std::string metrics_text(const optim::Metrics& values, const std::vector<Metric>& metrics);

}  // namespace heed::models
