// What the front ends' calls come down to. A task derives from TaskOn, which has the pipeline.
#pragma once

#include <heed/models/batching.h>
#include <heed/models/jobs.h>

#include "models/src/pipeline/model_state.h"

namespace heed::models {

class Job;
class PublishedModel;
struct Training;

// Options by name, each with its value as a report shows it.
using GivenOptions = std::map<std::string, std::string>;

struct TaskInfo {
  std::string name;  // As `TrainOptions::task`.
  std::string id;    // As `ModelInfo::task`, and in config.json.
  std::vector<BundledModel> architectures;
  // Those that it takes, of the options that not every task does.
  std::set<std::string> options;
  datasets::RowContent input_kind = datasets::RowContent::texts;
  std::string default_model = {};  // If empty, the first of its architectures.
};

class Task : public TaskInfo {
 public:
  explicit Task(TaskInfo info) : TaskInfo(std::move(info)) {}
  virtual ~Task() = default;

  virtual std::shared_ptr<ModelState> load(const StoredModel& stored) const = 0;
  // A published model as it is, or null if its head is not for this task.
  virtual std::shared_ptr<ModelState> adopt(PublishedModel& /*published*/) const { return nullptr; }

  // As Model's.
  virtual std::vector<Answer> answer(const Model& model, const std::vector<std::string>& inputs,
                                     const AnswerOptions& options) const = 0;
  // As `answer_together`. By default, any sampling is for one caller's inputs at a time.
  virtual std::vector<Answer> answer_with_draws(const Model& model, const Lines& inputs,
                                                const std::vector<Draws>& draws,
                                                const AnswerOptions& given) const;
  virtual std::vector<Answer> answer_pairs(const Model& model, const Lines& texts,
                                           const Lines& pairs, const AnswerOptions& options) const;
  virtual ExplainedAnswer explain(const Model& model, const std::string& input,
                                  const AnswerOptions& options) const = 0;
  virtual ExplainedAnswer explain_pair(const Model& model, const std::string& text,
                                       const std::string& pair, const AnswerOptions& options) const;
  // Whether each input of the model must be a pair of texts.
  virtual bool needs_pairs(const Model& /*model*/) const { return false; }
  virtual std::vector<std::string> answer_columns(const Model& model,
                                                  const AnswerOptions& options) const = 0;
  virtual Lines pair_columns(const Model& model, const AnswerOptions& options) const {
    return answer_columns(model, options);
  }
  // Whether AnswerOptions change the scores of a test.
  virtual bool tests_with_options() const { return false; }
  virtual Index inputs_at_once(const Model& model) const = 0;
  // The column of the training data that held the model's inputs.
  virtual std::string input_column(const Model& model) const {
    return model.reading().input_column;
  }
  // Whether an answer depends on every byte of a cell, so that none may be trimmed.
  virtual bool takes_verbatim_inputs() const { return false; }

  // Before a training reads `data`: a SettingError if the architecture cannot learn from its like.
  virtual void check_data(const DataOptions& /*data*/, const Architecture& /*architecture*/) const {
  }
  // As in jobs.h. `options` are those that `training` refers to.
  virtual JobResult run_training(Job& job, TrainOptions& options, const Training& training,
                                 bool is_demo) const = 0;
  virtual JobResult run_test(Job& job, const Model& model, const AnswerOptions& options) const = 0;
  virtual JobResult run_compression(Job& job, const Model& model,
                                    const CompressOptions& options) const = 0;

  // A SettingError if `model`, of this task, does not take one of them.
  void check_takes(const GivenOptions& given, const std::string& model) const;
};

const std::vector<const Task*>& tasks();
// By `TaskInfo::id`, or null.
const Task* find_task(const std::string& id);
// By `TaskInfo::name` or, if that is empty, the first that has the model.
const Task& task_for(const std::string& model, const std::string& name);
// The tasks of one model may each have an architecture of their own under its name.
const BundledModel& bundled_model(const std::string& name, const std::string& task = {});

GivenOptions given_options(const TrainOptions& options);
GivenOptions given_options(const DataOptions& options);
GivenOptions given_options(const AnswerOptions& options);

// For an input that was cut to so many `unit`s. `of_many` is as in Caveat.
Caveat cut_caveat(Index max_length, const char* of_many, std::string_view unit = "token");
// The same for an explanation, or nothing if `count` is 0. `what` is a noun, such as "text".
Lines cut_notes(const char* what, Index count, std::string_view unit = "token");

// `min_probability`, or else 0. A SettingError unless it is a probability.
double least_probability(const AnswerOptions& options);

// As in label, probability, label_2, probability_2.
std::vector<std::string> ranked_columns(std::string_view answer, std::string_view score,
                                        Index ranks);

}  // namespace heed::models
