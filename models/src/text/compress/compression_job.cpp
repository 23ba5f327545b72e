// The job behind `compress_model`.
#include <heed/datasets/generated_reviews.h>

#include "models/src/text/text_task.h"

namespace heed::models {
namespace {

constexpr Index generated_texts_timed = 1000;

// Without test data, the speed is that on generated reviews.
ModelMeasures measures_of(const std::filesystem::path& folder, const datasets::TextDataset& test,
                          const std::function<TestResult(const Model&)>& score) {
  const Model model = Model::load(folder);
  ModelMeasures measures(model, folder);
  measures.metrics = TextModel::of(model).head->metrics();
  const Lines generated = datasets::generate_reviews(generated_texts_timed, 0).test.texts;
  const auto answer = [&](const Lines& texts) {
    const bool needs_pairs = model.input_kind() == datasets::RowContent::text_pairs;
    return needs_pairs ? model.answer_pairs(texts, texts) : model.answer(texts);
  };
  answer({generated[0]});  // The first answer also packs the weights.
  const auto start = std::chrono::steady_clock::now();
  if (test.empty()) {
    answer(generated);
  } else {
    measures.test = score(model);
  }
  measures.texts_per_second =
      static_cast<double>(test.empty() ? generated_texts_timed : test.size()) /
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return measures;
}

}  // namespace

JobResult TextTask::run_compression(Job& job, const Model& original,
                                    const CompressOptions& given) const {
  Divided<datasets::TextSplits> data;
  if (!job.data.data.empty() || !job.data.test.empty()) {
    const auto splitting = splitting_for(job, original.state().architecture(), &original, false);
    data = given.prune ? splitting.for_training(splitting.read_given()) : splitting.for_scoring();
  }
  Model model = original;
  if (given.prune) {
    job.note_lines(summary_of(data).size_lines());
    job.note("Measuring what each unit does for the loss");
    TrainOptions aloud{.model = model.model(), .on_start = given.on_start};
    job.narrate(aloud);
    model = pruned_text_model(model, *given.prune, data.train, data.validation,
                              {given.settings, job.seed, aloud.on_start, aloud.on_step,
                               aloud.on_epoch, aloud.should_interrupt, data.record});
  }
  if (given.int8 || original.is_quantized()) model = quantized_text_model(model);
  model.save(given.folder, {.overwrite = given.overwrite});

  const auto score = [&](const Model& one) { return test_aloud(job, one, data.test); };
  const ModelMeasures before = measures_of(original.state().folder, data.test, score);
  return compression_result(job, model, summary_of(data), before,
                            measures_of(given.folder, data.test, score));
}

}  // namespace heed::models
