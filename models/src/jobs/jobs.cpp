// Each job's checks, which come before any data is read.
#include "models/src/jobs/reading.h"
#include "models/src/pipeline/training.h"

namespace heed::models {
namespace {

JobResult training_job(const DataOptions& data, TrainOptions& options, const Observer& observer,
                       bool is_demo) {
  Job job(data, options.seed, observer);
  const Training training(options);
  training.task.check_takes(given_options(data), options.model);
  training.task.check_data(data, *training.architecture);
  return training.task.run_training(job, options, training, is_demo);
}

JobResult test_job(Job& job, const Model& model, const AnswerOptions& options) {
  const Task& task = model.state().task;
  const GivenOptions given = given_options(options);
  task.check_takes(given_options(job.data), model.model());
  task.check_takes(given, model.model());
  if (!given.empty() && !task.tests_with_options())
    throw SettingError("`{}` has no effect on a test", given.begin()->first);
  return task.run_test(job, model, options);
}

}  // namespace

JobResult train_on_files(const DataOptions& data, TrainOptions options, const Observer& observer) {
  if (data.data.empty()) throw SettingError("training needs `data`");
  if (options.model.empty() && options.init.empty() && !data.pair_column.empty())
    options.model = "pretrained";
  options = with_model(std::move(options));
  return training_job(data, options, observer, false);
}

JobResult train_on_examples(const datasets::Examples& train, const datasets::Examples& validation,
                            TrainOptions options, const Observer& observer) {
  Job job(
      {.data = "the examples", .validation = validation.empty() ? "" : "the validation examples"},
      options.seed, observer);
  job.examples = {{job.data.data, &train}, {job.data.validation, &validation}};
  options = with_model(std::move(options));
  const Training training(options);
  return training.task.run_training(job, options, training, false);
}

JobResult run_demo(const DataOptions& data, TrainOptions options, const Observer& observer) {
  options = with_model(std::move(options));
  const std::unique_ptr<Architecture> chosen = bundled_model(options.model, options.task).make();
  chosen->choose(options.settings);
  if (chosen->takes_demo_sizes())
    options.settings.merge(model_info(options.model, options.task).demo_settings);
  return training_job({.limit = data.limit, .pair_column = data.pair_column}, options, observer,
                      true);
}

JobResult test_on_files(const Model& model, const DataOptions& data, const AnswerOptions& options,
                        const Observer& observer) {
  if (data.data.empty() == data.test.empty())
    throw SettingError("a test needs `data`, or else `test`");
  Job job(data, options.seed, observer);
  return test_job(job, model, options);
}

JobResult test_on_examples(const Model& model, const datasets::Examples& test,
                           const AnswerOptions& options, const Observer& observer) {
  Job job({.test = "the examples"}, options.seed, observer);
  job.examples = {{job.data.test, &test}};
  return test_job(job, model, options);
}

JobResult compress_model(const std::filesystem::path& original, const DataOptions& data,
                         const CompressOptions& options, const Observer& observer) {
  if (!options.int8 && !options.prune)
    throw SettingError("compression needs `int8`, `prune` or both");
  if (options.prune && !(*options.prune > 0 && *options.prune < 1))
    throw SettingError("`prune` needs a fraction above 0 and below 1, not {}", *options.prune);
  if (options.prune && data.data.empty())
    throw SettingError("`prune` needs `data`, to rank any network's units and to fine-tune it");
  if (!options.prune && !options.settings.empty())
    throw SettingError("`epochs` and `settings` are for the fine-tuning after `prune`");
  if (data.data.empty() && !data.validation.empty())
    throw SettingError("`validation` goes with `data`");
  const Model model = Model::load(original);
  Job job(data, options.seed.value_or(model.seed()), observer);
  model.state().task.check_takes(given_options(data), model.model());
  if (std::error_code absent; equivalent(original, options.folder, absent))
    throw SettingError("compression leaves the original alone, so `folder` must be another folder");
  if (has_checkpoint(options.folder))
    throw Error("{} holds a training run; choose another folder", options.folder.string());
  check_model_folder(options.folder, {.overwrite = options.overwrite});
  return model.state().task.run_compression(job, model, options);
}

datasets::RowReaderOptions input_options(const Model& model, const std::string& path,
                                         datasets::RowReaderOptions options,
                                         const Observer& observer) {
  options.preferred_column = model.state().task.input_column(model);
  options.verbatim = model.state().task.takes_verbatim_inputs();
  options.preferred_pair_column = model.reading().pair_column;
  options.encoding = encoding_of(path, options.encoding, model.reading(), Job({}, 0, observer));
  if (options.content != datasets::RowContent::text_pairs) options.content = model.input_kind();
  return options;
}

}  // namespace heed::models
