// What a training run says as it goes, whatever its task.
#pragma once

#include <heed/models/train_options.h>

#include "commands.h"
#include "output.h"

namespace heed::cli {

models::TrainOptions training_options(const Arguments& arguments);

struct Narration {
  std::function<std::string(const models::TrainingPlan&)> plan_text;
  // Of an epoch's training, and of its validation.
  std::function<std::string(const optim::Metrics&)> metrics_text;
  // Given the options with callbacks that report progress.
  std::function<const models::TrainingReport&(const models::TrainOptions&)> train;
  std::function<void()> test;
};

// Returns the epoch that was kept.
Index train_aloud(models::TrainOptions options, const Narration& run);

// Trains and then tests, and says how to resume if either is interrupted.
void narrate(models::TrainOptions options, const Narration& run);

struct SplitSizes {
  Index train = 0, validation = 0, test = 0;
};

template <class Splits>
SplitSizes sizes_of(const Splits& data) {
  return {data.train.size(), data.validation.size(), data.test.size()};
}

std::string sizes_text(const SplitSizes& sizes);

// What `eval --json` prints.
Json result_json(const std::string& model, const SplitSizes& sizes,
                 const std::vector<datasets::SourceReport>& sources, Json test);
// `result`, with what `train --json` adds.
Json with_training(Json result, const models::TrainingReport& report);

// The examples to score: the test split, or else the validation split, or else all.
template <class Splits>
auto held_out_part(Splits& data) {
  if (!data.test.empty()) return std::move(data.test);
  if (data.validation.empty()) return std::move(data.train);
  note("The data has no test split, so its validation split stands in");
  return std::move(data.validation);
}

// --data with any --validation and --test, each through `read(path)`, as three splits.
template <class Read>
auto training_splits(const Arguments& arguments, const Read& read) {
  auto data = read(arguments.data);
  const auto replace = [&](auto& split, const std::string& path) {
    if (path.empty()) return;
    auto other = read(path);
    const bool both_validate = &split == &data.validation && !other.validation.empty();
    if (&split == &data.validation && !both_validate && !other.test.empty())
      note("Warning: the test split of {} validates, so it no longer gives a fair test",
           printable(path));
    split = both_validate ? std::move(other.validation) : held_out_part(other);
    data.sources.insert(data.sources.end(), other.sources.begin(), other.sources.end());
  };
  replace(data.validation, arguments.validation);
  replace(data.test, arguments.test);
  if (data.train.empty()) throw Error("{} has no training split", arguments.data);
  return prepare_splits(std::move(data),
                        {.seed = arguments.seed, .limit = arguments.limit.value_or(0)});
}

}  // namespace heed::cli
