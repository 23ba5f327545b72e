// A task whose examples are texts, or pairs of texts. It has all the bundled text architectures,
// and only has to say what their outputs mean.
#pragma once

#include "models/src/jobs/task_on.h"
#include "models/src/text/text_model.h"

namespace heed::models {

// A model's answer to one text, in words.
struct Verdict {
  Index output;         // The one to explain.
  std::string text;     // As in "pos 97.00%".
  std::string subject;  // What a word speaks for or against, as in "'pos'".
};

class TextTask : public TaskOn<datasets::TextSplits> {
 public:
  // `own_options` are beside those that every such task takes.
  TextTask(std::string its_name, std::string its_id, std::set<std::string> own_options);

  // That of a model which will train on `train`, going on from any `earlier` one.
  virtual std::shared_ptr<const TextHead> new_head(const datasets::TextDataset& train,
                                                   const TextHead* earlier,
                                                   const TrainOptions& options,
                                                   const Run& run) const = 0;
  // From config.json.
  virtual std::shared_ptr<const TextHead> stored_head(const Json& config) const = 0;
  // How to read the labels. The columns and the encoding are filled in afterwards.
  virtual datasets::TextReadOptions read_options(const DataOptions& data, const TextHead* earlier,
                                                 bool is_new_training) const = 0;
  // One for each text.
  virtual std::vector<Answer> answers(const TextHead& head, const ScoredTexts& scored,
                                      const AnswerOptions& options) const = 0;
  // `outputs` has one row.
  virtual Verdict verdict(const TextHead& head, const Tensor& outputs) const = 0;

  std::shared_ptr<ModelState> load(const StoredModel& stored) const final;
  std::vector<Answer> answer(const Model& model, const Lines& inputs,
                             const AnswerOptions& given) const final;
  ExplainedAnswer explain(const Model& model, const std::string& input,
                          const AnswerOptions& given) const final;
  std::vector<Answer> answer_pairs(const Model& model, const Lines& texts, const Lines& pairs,
                                   const AnswerOptions& given) const final;
  ExplainedAnswer explain_pair(const Model& model, const std::string& text, const std::string& pair,
                               const AnswerOptions& given) const final;
  bool needs_pairs(const Model& model) const final {
    return TextModel::of(model).architecture().input_form() == InputForm::pairs;
  }
  void check_data(const DataOptions& data, const Architecture& architecture) const final;
  Index inputs_at_once(const Model& /*model*/) const final { return 1024; }
  datasets::TextSplits read(Job& job, const std::string& path, const Model* earlier,
                            bool is_new_training) const final;
  Lines read_unlabelled(Job& job, const datasets::TextSplits& data,
                        datasets::SplitMethod method) const final;
  std::shared_ptr<ModelState> fit(const Data& train, const Data& validation,
                                  const Training& training, const Run& run) const final;
  DemoExamples demo_examples(const Model& model, const Data& test) const final;
  JobResult run_compression(Job& job, const Model& original,
                            const CompressOptions& given) const final;
};

}  // namespace heed::models
