// The pipeline, written once: read, split, fit, store and test. A task fills in the first half of
// TaskOn. `Splits` has `train`, `validation`, `test` and `read_reports`, and the splitter's
// functions take it, as they do TextSplits.
#pragma once

#include <heed/optim/ranks.h>

#include "models/src/jobs/reading.h"
#include "models/src/jobs/splitting.h"
#include "models/src/pipeline/training.h"

namespace heed::models {

// A model at work on a few inputs.
struct DemoExamples {
  Json json = Json::array();
  std::vector<Section> sections = {};
};

template <class Splits>
class TaskOn : public Task {
 public:
  using Data = decltype(Splits::train);

  TaskOn(TaskInfo info, ColumnNames columns) : Task(std::move(info)), columns_(columns) {}

  // One path or named set, read as that of any `earlier` model was. `is_new_training` says that it
  // is data to learn from, and not for a model that is already settled.
  virtual Splits read(Job& job, const std::string& path, const Model* earlier,
                      bool is_new_training) const = 0;
  // The same for examples in memory.
  virtual Splits take(const datasets::Examples& examples, const std::string& name) const = 0;
  // Data that needs no files. It sets `job.data.data` to its name, and returns one for JSON too.
  virtual std::pair<Splits, std::string> demo_data(Job& job) const = 0;
  // Whether the model reads examples the other way round, and how to put them so, or back again.
  virtual bool turns(const Architecture& /*architecture*/) const { return false; }
  virtual void turn(Data& /*data*/) const {}
  // For `job.data.unlabelled`: those of its texts that `data` does not hold.
  virtual Lines read_unlabelled(Job& /*job*/, const Splits& /*data*/,
                                datasets::SplitMethod /*method*/) const {
    return {};
  }
  // What the training data holds. It also warns of signs that the data is not what its owner
  // thinks, and explains a missing test split.
  virtual Lines describe(Job& job, const Splits& data) const = 0;
  // `train` is not empty.
  virtual std::shared_ptr<ModelState> fit(const Data& train, const Data& validation,
                                          const Training& training, const Run& run) const = 0;
  virtual TestResult test(Job& job, const Model& model, const Data& data,
                          const AnswerOptions& options) const = 0;
  // Adds to a held-out test's scores what it cannot show, since some rows are never held out.
  virtual void allow_for_split(const Splits& /*data*/, TestResult& /*scores*/) const {}
  virtual DemoExamples demo_examples(const Model& model, const Data& test) const = 0;

  // For a typed class's `train`.
  static Model train(const std::string& task_name, const Data& train, const Data& validation,
                     TrainOptions options) {
    std::optional<Training> training;
    optim::together([&] {
      options = with_model(std::move(options), task_name);
      training.emplace(options, task_name);
    });
    const auto& task = static_cast<const TaskOn&>(training->task);
    std::vector<Data> turned;
    if (task.turns(*training->architecture)) turned = {train, validation};
    for (Data& split : turned) task.turn(split);
    return turned.empty() ? task.fitted(train, validation, *training)
                          : task.fitted(turned[0], turned[1], *training);
  }

  JobResult run_training(Job& job, TrainOptions& options, const Training& training,
                         bool is_demo) const final {
    const Model* const earlier = training.earlier ? &*training.earlier : nullptr;
    const Splitting<Splits> splitting = splitting_for(job, *training.architecture, earlier, true);
    const datasets::SplitMethod method = split_method_for(options.run);
    const bool keeps_spellings = job.data.exact_labels;
    // A run of release 1.0 goes on with the rows and classes that it had.
    if (method == datasets::SplitMethod::by_position) job.data.exact_labels = true;
    auto [given, demo_name] =
        is_demo ? demo_data(job) : std::pair(splitting.read_given(), std::string());
    if (is_demo) splitting.turn_all(given);
    Divided<Splits> data = splitting.for_training(std::move(given), method, [&](const Splits& all) {
      if (!job.data.unlabelled.empty()) options.unlabelled = read_unlabelled(job, all, method);
    });
    const DataSummary summary = summary_of(data);
    if (!job.lacks_test(data)) job.note_lines(summary.size_lines());
    const Lines description = describe(job, data);

    std::filesystem::path& folder = options.run.folder;
    if (folder.empty() && job.observer.new_run_folder) folder = job.observer.new_run_folder();
    options.record = std::move(data.record);
    options.reading = reading_of(data.read_reports, job.data.encoding,
                                 earlier ? earlier->reading() : Reading(), options.reading);
    options.reading.exact_labels = options.reading.exact_labels || keeps_spellings;
    auto [model, scores] = fit_and_test(job, options, training, data);
    if (data.is_test_drawn && job.data.limit == 0) allow_for_split(data, scores);
    if (!folder.empty() && !data.test.empty() && optim::this_rank() == 0)
      log_test_metrics(folder, scores.metrics);

    Json json = result_json(job, model, summary, scores);
    json.update(training_json(model.training_report()));
    DemoExamples examples;
    std::string heading = "Test " + scores.name;
    if (is_demo) {
      examples = demo_examples(model, data.test);
      json.update({{"data", demo_name}, {"predictions", examples.json}});
      heading += fmt::format(" of a small {} on {}", model.model(), job.data.data);
    }
    return {model,
            dumped(json),
            {{"", data.test.empty() ? Lines() : scores.lines(heading)}},
            examples.sections,
            training_page(job, model, options, summary, description, scores),
            job.warnings,
            is_demo ? "" : model.training_report().advice};
  }

  JobResult run_test(Job& job, const Model& model, const AnswerOptions& options) const final {
    const Divided<Splits> data =
        splitting_for(job, model.state().architecture(), &model, false).for_scoring();
    TestResult scores = test_aloud(job, model, data.test, options);
    scores.name[0] = static_cast<char>(std::toupper(scores.name[0]));
    scores.tables.insert(scores.tables.begin(), {"", scores.lines(scores.name)});
    const Json json = result_json(job, model, summary_of(data), scores);
    return {model, dumped(json), scores.tables, {}, {}, job.warnings};
  }

  JobResult run_compression(Job& job, const Model& model,
                            const CompressOptions& options) const override {
    if (options.prune)
      throw SettingError("a model for {} takes `int8`, but not `prune`", model.task());
    Divided<Splits> data;
    if (!job.data.data.empty() || !job.data.test.empty())
      data = splitting_for(job, model.state().architecture(), &model, false).for_scoring();
    const Model copy = Model::load(model.state().folder, {.int8 = true});
    copy.save(options.folder, {.overwrite = options.overwrite});
    ModelMeasures before(model, model.state().folder), after(copy, options.folder);
    if (!data.test.empty()) {
      before.test = test_aloud(job, model, data.test);
      after.test = test_aloud(job, copy, data.test);
    }
    return compression_result(job, copy, summary_of(data), before, after);
  }

 protected:
  Splitting<Splits> splitting_for(Job& job, const Architecture& architecture, const Model* earlier,
                                  bool trains) const {
    return {job, earlier,
            [=, this, &job](const std::string& path) {
              const bool is_file = !job.examples.contains(path);
              Splits data = is_file ? read(job, path, earlier, trains && path == job.data.data)
                                    : take(*job.examples.at(path), path);
              if (!is_file) job.warn_of_changes(data.read_reports.at(0));
              job.check_interrupt();
              job.note_lines(read_lines(data.read_reports, columns_));
              for (const datasets::ReadReport& report : data.read_reports) {
                if (report.unused_answers.empty()) continue;
                job.warn(
                    "the rows of {} with no label count as examples of none; to take theirs from "
                    "{}, list that last in `label_column`",
                    report.name, report.unused_answers);
              }
              return data;
            },
            [this, &architecture](Data& data) {
              if (turns(architecture)) turn(data);
            }};
  }

  DataSummary summary_of(const Divided<Splits>& data) const {
    return {data.read_reports,      columns_,         data.train.size(),
            data.validation.size(), data.test.size(), data.left_out};
  }

  TestResult test_aloud(Job& job, const Model& model, const Data& data,
                        const AnswerOptions& options = {}) const {
    TestResult scores = test(job, model, data, options);
    job.warn_of_overlap(scores.overlap, data.size(), "test");
    return scores;
  }

 private:
  Model fitted(const Data& train, const Data& validation, const Training& training) const {
    return fit_in_folder(training.options, [&](const Run& run) {
      if (train.empty()) throw Error("training needs examples, and there are none");
      return fit(train, validation, training, run);
    });
  }

  // Says how to resume if either is interrupted.
  std::pair<Model, TestResult> fit_and_test(Job& job, TrainOptions& options,
                                            const Training& training, const Splits& data) const {
    const std::string folder = options.run.folder;
    if (options.run.resume && !has_checkpoint(folder))
      job.note("{} has no checkpoint, so the run starts from the beginning", folder);
    job.narrate(options);
    try {
      const Model model = fitted(data.train, data.validation, training);
      const TrainingReport& report = model.training_report();
      if (std::ssize(report.history.epochs) < report.plan.epochs)
        job.note("Validation is all but exact, so training ends early");
      job.check_interrupt();
      job.note_lines(report.choices);
      const Index kept = report.history.best_epoch;
      job.note("Kept {}{}{}",
               !report.choices.empty() ? "that model"
               : kept == 0             ? "the model as it is"
                                       : fmt::format("epoch {}", kept),
               folder.empty() ? "" : ", and saved it in " + folder,
               data.test.empty() ? "" : "; now testing");
      return {model, data.test.empty() ? TestResult{} : test_aloud(job, model, data.test)};
    } catch (const optim::Interrupted&) {
      if (!folder.empty() && has_checkpoint(folder))
        job.note("The run is saved in {}. To go on, repeat the command with `resume`", folder);
      throw;
    }
  }

  ColumnNames columns_;
};

}  // namespace heed::models
