#include <heed/datasets/generated_reviews.h>

#include <cmath>

#include "data_summary.h"
#include "text_stages.h"
#include "warnings.h"

namespace heed::cli {
namespace {

namespace fs = std::filesystem;

constexpr Index generated_texts_timed = 1000;

struct Measures {
  Index bytes = 0, parameters = 0;
  double texts_per_second = 0;
  std::optional<ClassifierScores> scores;
};

// Without test data, the speed is that on generated reviews.
Measures measures_of(const fs::path& folder, const datasets::TextDataset& test) {
  const auto classifier = models::TextClassifier::load(folder);
  Measures measures;
  for (const char* name : {"model.safetensors", "ngrams.safetensors"}) {
    if (exists(folder / name)) measures.bytes += static_cast<Index>(file_size(folder / name));
  }
  for (const auto& [name, weights] : classifier.parameters().state())
    measures.parameters += weights.numel();
  const std::vector<std::string> generated =
      datasets::generate_reviews(generated_texts_timed, 0).test.texts;
  classifier.predict(generated[0]);  // The first answer also packs the weights.
  const double start = seconds_since_start();
  if (test.empty()) {
    classifier.predict_all(generated);
  } else {
    measures.scores = test_classifier(classifier, test);
  }
  measures.texts_per_second =
      static_cast<double>(test.empty() ? generated_texts_timed : test.size()) /
      (seconds_since_start() - start);
  return measures;
}

Json measures_json(const Measures& measures) {
  Json json{{"bytes", measures.bytes},
            {"parameters", measures.parameters},
            {"texts_per_second", rounded(measures.texts_per_second)},
            {"accuracy", Json()}};
  if (!measures.scores) return json;
  json.update(measures.scores->all.metrics());
  json["majority_share"] = measures.scores->all.majority_share();
  json["overlap"] = overlap_json(*measures.scores);
  return json;
}

void print_measures(const Measures& before, const Measures& after) {
  const auto row = [](const char* name, const Measures& measures) -> std::vector<std::string> {
    return {name, grouped(measures.bytes), grouped(measures.parameters),
            grouped(std::llround(measures.texts_per_second))};
  };
  print_table({{"", "weights, bytes", "parameters", "texts a second"},
               row("before", before),
               row("after", after)});
  if (!before.scores || !after.scores) return print_line("\nFor the scores, give --data");
  print_line("\n{}\n{}", test_text(*before.scores, " before"), test_text(*after.scores, " after"));
}

models::TextClassifier prune_aloud(const models::TextClassifier& classifier, const TextData& data,
                                   Arguments arguments) {
  arguments.model = classifier.model();
  note("{}\nMeasuring what each unit does for the loss", splits_text(data));
  std::optional<models::TextClassifier> pruned;
  train_aloud(training_options(arguments),
              {plan_text,
               [](const optim::Metrics& metrics) { return metrics_text(metrics, false); },
               [&](const models::TrainOptions& aloud) -> const models::TrainingReport& {
                 pruned =
                     classifier.pruned(*arguments.prune, data.train, data.validation,
                                       {aloud.settings, aloud.seed, aloud.on_start, aloud.on_step,
                                        aloud.on_epoch, aloud.should_interrupt, data.record});
                 return pruned->training_report();
               },
               {}});
  return *pruned;
}

void check_compression(const Arguments& arguments) {
  if (!arguments.int8 && !arguments.prune)
    throw UsageError("compress needs --int8, --prune FRACTION or both");
  if (arguments.prune && !(*arguments.prune > 0 && *arguments.prune < 1))
    throw UsageError("--prune needs a fraction above 0 and below 1, not {}", *arguments.prune);
  if (arguments.prune && arguments.data.empty())
    throw UsageError("--prune needs --data, to rank the units and to fine-tune on");
  if (!arguments.prune && (arguments.epochs || !arguments.settings.empty()))
    throw UsageError("--epochs and --set are for the fine-tuning after --prune");
  if (arguments.data.empty() && !arguments.validation.empty())
    throw UsageError("--validation goes with --data");
  const models::ModelInfo model = models::saved_model(arguments.folder);
  if (!is_classifier(model, arguments))
    throw UsageError("compress is for classifiers, and {} is for {}", model.name, model.task);
  if (std::error_code absent; fs::equivalent(arguments.folder, *arguments.out, absent))
    throw UsageError("compress leaves the original alone, so --out must be another folder");
  if (models::has_checkpoint(*arguments.out))
    throw Error("{} holds a training run; choose another folder", *arguments.out);
  models::check_model_folder(*arguments.out, {.overwrite = arguments.overwrite});
}

}  // namespace

void compress(const Arguments& given) {
  check_compression(given);
  Arguments arguments = given;
  auto classifier = models::TextClassifier::load(arguments.folder);
  const bool to_int8 = arguments.int8 || classifier.is_quantized();
  if (!arguments.has_seed) arguments.seed = classifier.seed();
  TextData data;
  if (!(arguments.data + arguments.test).empty()) {
    const EarlierModel model = earlier_model(arguments.folder, classifier);
    const auto read = text_reader(arguments, &classifier);
    data = arguments.prune ? training_splits(given_splits(arguments, read), arguments, {&model})
                           : scoring_split(arguments, read, {&model});
  }
  if (arguments.prune) classifier = prune_aloud(classifier, data, arguments);
  if (to_int8) classifier = classifier.quantized();
  classifier.save(*arguments.out, {.overwrite = arguments.overwrite});

  const Measures before = measures_of(arguments.folder, data.test);
  const Measures after = measures_of(*arguments.out, data.test);
  if (arguments.json) {
    return print_json({{"model", classifier.model()},
                       {"out", *arguments.out},
                       {"examples", {{"test", data.test.size()}}},
                       {"left_out", data.left_out},
                       {"seconds", rounded(seconds_since_start())},
                       {"before", measures_json(before)},
                       {"after", measures_json(after)},
                       {"warnings", warnings()}});
  }
  print_measures(before, after);
  print_line("\nModel folder: {}", printable(*arguments.out));
}

}  // namespace heed::cli
