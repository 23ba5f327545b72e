// Whole jobs, from users' files to results, for any task. These are what the commands `train`,
// `demo`, `eval` and `compress` run.
//
//     const JobResult result = train_on_files({.data = "reviews.csv"}, {.model = "cnn"});
//     result.model.save("runs/reviews");
#pragma once

#include <heed/datasets/examples.h>
#include <heed/models/model.h>

namespace heed::models {

/// Where the examples are, and how to read them. Whatever is left empty is as it was for any
/// earlier model's training data, or else is found from the files.
struct DataOptions {
  std::string data = {};        ///< A named set, or a path.
  std::string validation = {};  ///< In place of the data's own split, or of a tenth of it.
  std::string test = {};        ///< In place of its test split, or of a tenth of it.
  std::string unlabelled = {};  ///< Texts for `TrainOptions::unlabelled`.
  // As in TextReadOptions and PairReadOptions:
  std::string text_column = {};
  std::string label_column = {};
  std::string source = {};
  std::string target = {};
  std::string encoding = {};
  bool multi_label = false;
  bool exact_labels = false;

  Index limit = 0;               ///< Takes a sample of so many examples from each split; 0 for all.
  std::string pair_column = {};  ///< Of each example's second text.
  /// Further paths, whose examples follow those of `data`. Each may have its own format.
  std::vector<std::string> more_data = {};
  std::vector<std::string> more_test = {};  ///< Likewise for `test`.
};

/// How far one stage of a job has come.
struct Progress {
  std::string stage;  ///< Such as "training".
  std::string unit;   ///< Such as "steps" or "bytes".
  Index done = 0;
  Index total = 0;  ///< 0 if it is unknown.
  std::string detail = {};
};

/// Hears what a job does. Messages are single lines that name options in backticks.
struct Observer {
  std::function<void(const std::string&)> on_note = {};
  /// A doubt about the data or a score, which does not stop the job.
  std::function<void(const std::string&)> on_warning = {};
  std::function<void(const Progress&)> on_progress = {};
  /// Asked often. A yes writes any checkpoint, and throws optim::Interrupted.
  std::function<bool()> should_interrupt = {};
  /// Names a folder for a run that has none, once its data has been read.
  std::function<std::filesystem::path()> new_run_folder = {};
};

/// What a job made and found.
struct JobResult {
  Model model;
  std::string json;               ///< One object, with the sizes of the splits and all scores.
  std::vector<Section> summary;   ///< The scores, in brief.
  std::vector<Section> examples;  ///< Of a demo: the model at work.
  Page report;                    ///< Of a training.
  std::vector<std::string> warnings;
  std::string advice = {};  ///< What to try next, if anything.
};

/// Reads and splits the data, trains, and tests. A run folder gets the model and metrics.jsonl.
JobResult train_on_files(const DataOptions& data, TrainOptions options,
                         const Observer& observer = {});

/// The same for examples in memory, with no test. Unless there is `validation`, it holds some out
/// as for files.
JobResult train_on_examples(const datasets::Examples& train, const datasets::Examples& validation,
                            TrainOptions options, const Observer& observer = {});

/// As `train_on_files`, for a small model, on data that needs no files. Only `data.limit` counts,
/// and any `data.pair_column`, which asks for pairs of texts.
JobResult run_demo(const DataOptions& data, TrainOptions options, const Observer& observer = {});

/// Scores all of `data.test`; or else the test split of `data.data`, or its rows that the model has
/// not seen.
JobResult test_on_files(const Model& model, const DataOptions& data,
                        const AnswerOptions& options = {}, const Observer& observer = {});

/// Scores all of `test`.
JobResult test_on_examples(const Model& model, const datasets::Examples& test,
                           const AnswerOptions& options = {}, const Observer& observer = {});

/// What `compress_model` does, and where the copy goes.
struct CompressOptions {
  std::filesystem::path folder = {};
  bool overwrite = false;
  bool int8 = false;
  std::optional<double> prune = {};                        ///< The fraction of the units to remove.
  Settings settings = {};                                  ///< Of the fine-tuning after that.
  std::optional<std::uint64_t> seed = {};                  ///< By default, the model's.
  std::function<void(const TrainingPlan&)> on_start = {};  ///< As in TrainOptions.
};

/// Saves a smaller copy of the model in the folder `original`, and compares the two.
JobResult compress_model(const std::filesystem::path& original, const DataOptions& data,
                         const CompressOptions& options, const Observer& observer = {});

/// `options`, completed so that a RowReader reads the inputs in `path` as the model's training data
/// was read.
datasets::RowReaderOptions input_options(const Model& model, const std::string& path,
                                         datasets::RowReaderOptions options,
                                         const Observer& observer = {});

}  // namespace heed::models
