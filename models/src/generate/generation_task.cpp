#include "models/src/generate/generation_task.h"

#include <heed/datasets/generated_reviews.h>

#include "models/src/generate/sampling.h"
#include "models/src/generate/scoring.h"
#include "models/src/jobs/task_on.h"

namespace heed::models {
namespace {

using datasets::Corpus;
using datasets::CorpusSplits;

constexpr Index prompts_at_once = 16;
constexpr Index reviews_in_demo_text = 3000;
constexpr Index few_training_bytes = 10'000;

Answer generation_answer(const Generation& written, Index positions) {
  Answer answer{written.json(), {{written.text}}, {written.text}};
  if (written.tokens_cut > 0) {
    answer.caveats.push_back(
        {fmt::format("is cut to its last {} tokens, which is all that the model has positions for",
                     positions),
         "prompts were cut"});
  }
  return answer;
}

struct Generating final : TaskOn<CorpusSplits> {
  Generating()
      : TaskOn({"generate",
                generation_task_id,
                {{"gpt", "A Transformer language model, from scratch or fine-tuned",
                  defaults_of<GptArchitecture>}},
                {"text_column", "source", "target", "max_tokens", "temperature", "top_k", "top_p",
                 "chat", "stop"}},
               {"text_column", "label_column", "texts", "completions"}) {}

  std::shared_ptr<ModelState> load(const StoredModel& stored) const override {
    return GptModel::load(stored);
  }
  std::shared_ptr<ModelState> adopt(PublishedModel& published) const override {
    return is_decoder(published) ? GptModel::adopt(published) : nullptr;
  }

  std::vector<Answer> answer(const Model& model, const Lines& prompts,
                             const AnswerOptions& given) const override {
    return answer_with_draws(model, prompts,
                             draws_in_order(given.seed, given.first, prompts.size()), given);
  }
  std::vector<Answer> answer_with_draws(const Model& model, const Lines& prompts,
                                        const std::vector<Draws>& draws,
                                        const AnswerOptions& given) const override {
    const GptModel& own = GptModel::of(model);
    return mapped(continue_prompts(own, prompts, generate_options(given), draws),
                  [&](const Generation& written) {
                    return generation_answer(written, own.options.max_positions);
                  });
  }

  ExplainedAnswer explain(const Model& model, const std::string& text,
                          const AnswerOptions& given) const override {
    if (const GivenOptions extra = given_options(given); !extra.empty()) {
      throw SettingError("`{}` is for generating, and an explanation only scores the text",
                         extra.begin()->first);
    }
    return explain_surprises(LanguageModel(model), text);
  }

  Lines answer_columns(const Model& /*model*/, const AnswerOptions& /*given*/) const override {
    return {"text"};
  }
  Index inputs_at_once(const Model& /*model*/) const override { return prompts_at_once; }
  // A line break at a prompt's end changes what follows.
  bool takes_verbatim_inputs() const override { return true; }

  CorpusSplits read(Job& job, const std::string& path, const Model* earlier,
                    bool /*is_new_training*/) const override {
    const Reading before = earlier != nullptr ? earlier->reading() : Reading();
    return datasets::read_corpus(path,
                                 {.text_column = job.data.text_column,
                                  .source = job.data.source,
                                  .target = job.data.target,
                                  .encoding = encoding_of(path, job.data.encoding, before, job),
                                  .on_download = job.download(path),
                                  .preferred_column = before.input_column,
                                  .preferred_target = before.output_column});
  }

  CorpusSplits take(const datasets::Examples& examples, const std::string& name) const override {
    return as_corpus(examples, name);
  }

  std::pair<CorpusSplits, std::string> demo_data(Job& job) const override {
    job.data.data = "generated reviews";
    return {{Corpus::of_documents(datasets::generate_reviews(reviews_in_demo_text, 0).train.texts)},
            "generated"};
  }

  Lines describe(Job& job, const CorpusSplits& data) const override {
    if (job.lacks_test(data))
      throw Error("{} is too short to hold any out for the test; give more text", job.data.data);
    if (data.train.bytes() < few_training_bytes)
      job.warn("with so little text, the model will learn little and the scores will say little");
    return {fmt::format("Bytes: {} for training, {} for validation, {} for the test",
                        grouped(data.train.bytes()), grouped(data.validation.bytes()),
                        grouped(data.test.bytes()))};
  }

  std::shared_ptr<ModelState> fit(const Corpus& train, const Corpus& validation,
                                  const Training& training, const Run& run) const override {
    return fit_gpt(train, validation, training, run);
  }

  TestResult test(Job& job, const Model& model, const Corpus& data,
                  const AnswerOptions& /*given*/) const override {
    const auto scores = score_corpus(GptModel::of(model), data, true,
                                     job.progress("testing", "windows"), &model.record());
    return language_result(LanguageModel(model), scores, data);
  }

  DemoExamples demo_examples(const Model& model, const Corpus& test) const override {
    const std::vector<Lines> samples = sample_continuations(LanguageModel(model), test);
    DemoExamples examples{.sections = sample_sections(samples)};
    for (const Lines& sample : samples)
      examples.json.push_back({{"prompt", sample[0]}, {"text", sample[1]}});
    return examples;
  }
};

}  // namespace

const Task& text_generation() {
  static const Generating task;
  return task;
}

}  // namespace heed::models
