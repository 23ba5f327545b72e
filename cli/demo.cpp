#include <heed/datasets/generated_pairs.h>
#include <heed/datasets/generated_reviews.h>
#include <heed/datasets/imdb.h>
#include <heed/datasets/locate.h>

#include <array>

#include "download_notes.h"
#include "heat_map.h"
#include "highlights.h"
#include "interrupt.h"
#include "pair_stages.h"
#include "text_stages.h"

namespace heed::cli {
namespace {

constexpr Index generated_per_split = 25'000;
constexpr Index pairs_shown = 5;

constexpr std::array new_sentences{
    "The film was wonderful and the cast is brilliant.",
    "I did not enjoy this film.",
    "The acting was good, but the story was awful.",
    "The plot is slow, but the ending is brilliant.",
};

// The published set, even beside a folder of its name.
datasets::TextSplits read_imdb() {
  DownloadNotes download("imdb into " + datasets::cache_folder().string());
  datasets::TextSplits data = datasets::load_imdb(datasets::locate("imdb", {std::ref(download)}));
  check_interrupt();
  return data;
}

void show_sentences(const models::TextClassifier& classifier) {
  const bool attends = !classifier.explain(new_sentences[0]).heads.empty();
  print_line("\nNew sentences, with the words that {} {}:",
             attends ? "it attended to" : "counted most", shows_colour() ? "shaded" : "marked");
  for (const char* sentence : new_sentences) {
    const models::Explanation explanation = classifier.explain(sentence);
    print_line("  {} {:3.0f}%  {}", explanation.prediction.label,
               100 * explanation.prediction.probability,
               for_terminal(attends ? attention_highlights(sentence, explanation)
                                    : saliency_highlights(sentence, explanation),
                            shows_colour()));
  }
}

Json sentences_json(const models::TextClassifier& classifier) {
  Json list = Json::array();
  for (const char* sentence : new_sentences)
    list.push_back(explanation_json(sentence, classifier, classifier.explain(sentence)));
  return list;
}

void demo_translator(const models::TrainOptions& options, Arguments arguments) {
  const bool listens = models::model_info(options.model).task == models::speech_task;
  const std::string name = listens ? "tones" : "dates";
  arguments.data = "generated " + name;
  if (listens) note("Using generated tones, not speech: the model learns to name their notes");
  const PairData data =
      training_splits(listens ? datasets::generate_tones(2'000) : datasets::generate_dates(5'000),
                      arguments, {.method = models::split_method_for(options.run)});
  const TrainedTranslator run = train_and_test(options, data, arguments);
  const bool reverses = run.translator.is_reversed();
  const auto& sources = reverses ? data.test.targets : data.test.sources;
  const auto& targets = reverses ? data.test.sources : data.test.targets;
  const Index shown = std::min(pairs_shown, data.test.size());
  if (arguments.json) {
    Json result = training_json(run, data);
    result["data"] = name;
    for (Index i = 0; i < shown; ++i)
      result["predictions"].push_back(
          {{"source", sources[i]}, {"target", targets[i]}, {"text", run.test.all.outputs[i]}});
    return print_json(result);
  }
  print_line("{}", test_text(run.test,
                             fmt::format(" of a small {} on {}", options.model, arguments.data)));
  if (arguments.out) print_line("Model folder: {}", printable(*arguments.out));
  Table examples{{listens ? "Played" : "Given", "Written"}};
  for (Index i = 0; i < shown; ++i)
    examples.push_back({listens ? targets[i] : sources[i], run.test.all.outputs[i]});
  print_line("");
  print_table(examples);
  print_line("\nWhere it looked for the first:\n{}",
             heat_map_text(listens ? run.translator.explain(data.test.recordings[0])
                                   : run.translator.explain(sources[0])));
}

}  // namespace

void demo(const Arguments& given) {
  Arguments arguments = given;
  if (arguments.model.empty()) arguments.model = models::TrainOptions().model;
  if (arguments.resume && !arguments.out) throw UsageError("the demo's --resume needs --out");
  models::TrainOptions options = training_options(arguments);
  // A published model has sizes of its own.
  if (!options.settings.contains("from") || options.settings.at("from") == "none")
    options.settings.merge(models::model_info(arguments.model).demo_settings);
  models::check_training(options);

  if (!is_classifier(models::model_info(arguments.model), arguments))
    return demo_translator(options, arguments);

  datasets::TextSplits reviews;
  bool is_imdb = true;
  try {
    reviews = read_imdb();
  } catch (const datasets::DataUnavailable& error) {
    note("Using generated reviews instead of {}", printable(error.what()));
    reviews = datasets::generate_reviews(generated_per_split, arguments.seed);
    is_imdb = false;
  }
  arguments.data = is_imdb ? "IMDB" : "generated reviews";
  const TextData data = training_splits(std::move(reviews), arguments,
                                        {.method = models::split_method_for(options.run)});
  const TrainedRun run = train_and_test(options, data, arguments);

  if (arguments.json) {
    Json result = training_json(run, data);
    result["data"] = is_imdb ? "imdb" : "generated-reviews";
    result["predictions"] = sentences_json(run.classifier);
    return print_json(result);
  }
  print_line("{}", test_text(run.test,
                             fmt::format(" of a small {} on {}", arguments.model, arguments.data)));
  if (arguments.out) print_line("Model folder: {}", printable(*arguments.out));
  show_sentences(run.classifier);
}

}  // namespace heed::cli
