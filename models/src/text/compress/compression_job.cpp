// The job behind `compress_model`.
#include <heed/datasets/generated_reviews.h>

#include <cmath>

#include "models/src/text/text_task.h"

namespace heed::models {
namespace {

constexpr Index generated_texts_timed = 1000;

struct Measures {
  Json json() const {
    Json all{{"bytes", bytes},
             {"parameters", parameters},
             {"texts_per_second", std::round(texts_per_second * 1000) / 1000}};
    for (const Metric& metric : metrics) all[metric.key] = nullptr;
    if (!scores) return all;
    for (const auto& item : scores->json.items()) {
      if (!item.value().is_array()) all[item.key()] = item.value();
    }
    return all;
  }

  Lines row(const char* name) const {
    return {name, grouped(bytes), grouped(parameters), grouped(std::llround(texts_per_second))};
  }

  std::vector<Metric> metrics;
  Index bytes = 0, parameters = 0;
  double texts_per_second = 0;
  std::optional<TestResult> scores = {};
};

// Without test data, the speed is that on generated reviews.
Measures measures_of(const std::filesystem::path& folder, const datasets::TextDataset& test,
                     const std::function<TestResult(const Model&)>& score) {
  const Model model = Model::load(folder);
  const ModelSize size = size_of(model, folder);
  Measures measures{TextModel::of(model).head->metrics(), size.bytes, size.parameters};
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
    measures.scores = score(model);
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
  const Measures before = measures_of(original.state().folder, data.test, score);
  const Measures after = measures_of(given.folder, data.test, score);
  Lines scores{"For the scores, give `data`"};
  if (before.scores && after.scores) {
    scores = before.scores->lines("Test " + before.scores->name + " before");
    std::ranges::move(after.scores->lines("Test " + after.scores->name + " after"),
                      std::back_inserter(scores));
  }
  const Table sizes{{{"", "weights, bytes", "parameters", "texts a second"},
                     before.row("before"),
                     after.row("after")}};
  const Json json{{"model", model.model()},
                  {"task", model.task()},
                  {"examples", {{"test", data.test.size()}}},
                  {"left_out", data.left_out},
                  {"seconds", job.seconds()},
                  {"before", before.json()},
                  {"after", after.json()},
                  {"warnings", job.warnings}};
  return {model, dumped(json), {{"", sizes}, {"", scores}}, {}, {}, job.warnings};
}

}  // namespace heed::models
