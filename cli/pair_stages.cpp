#include "pair_stages.h"

#include <heed/datasets/read_pairs.h>

#include "data_summary.h"
#include "pair_report.h"
#include "progress.h"
#include "reading.h"
#include "result_json.h"
#include "warnings.h"
#include "writer.h"

namespace heed::cli {
namespace {

std::string epoch_text(const optim::Metrics& metrics) {
  std::string loss = fmt::format("loss {:.4f}", metrics.at("loss"));
  if (!metrics.contains("bleu")) return loss;
  return fmt::format("{}, accuracy {}, {}", loss, percent(metrics.at("accuracy")),
                     errors_text(metrics));
}

datasets::PairSplits read_pair_splits(const std::string& name_or_path, const std::string& model,
                                      const Arguments& arguments, const models::Reading& earlier) {
  auto data = read_alike(name_or_path, {arguments.source, arguments.target, arguments.encoding},
                         earlier, [&](const models::Reading& reading) {
                           return datasets::load_pair_splits(
                               name_or_path,
                               {.source = reading.input_column,
                                .target = reading.output_column,
                                .speech = models::model_info(model).task == models::speech_task,
                                .encoding = reading.encoding});
                         });
  if (!data.read_reports.empty()) note("{}", read_reports_text(data.read_reports, Examples::pairs));
  if (earlier.input_column.empty() || data.read_reports.empty()) return data;
  const datasets::ReadReport& report = data.read_reports[0];
  if (report.text_column == earlier.output_column && report.label_column == earlier.input_column &&
      earlier.input_column.find_first_not_of("0123456789") != std::string::npos) {
    throw Error(
        "the model's data was read with --source '{}' and --target '{}', before any reverse=on; "
        "leave those options out, or train a new model for the other direction",
        short_label(earlier.input_column), short_label(earlier.output_column));
  }
  if (report.direction_assumed) {
    warn("{} lacks the model's sides, '{}' and '{}', so its own are taken in their order",
         printable(name_or_path), short_label(earlier.input_column),
         short_label(earlier.output_column));
  }
  return data;
}

}  // namespace

Reader<datasets::PairSplits> pair_reader(const std::string& model, const Arguments& arguments,
                                         const models::Reading& earlier) {
  return [=](const std::string& path) { return read_pair_splits(path, model, arguments, earlier); };
}

TranslatorScores test_translator(const models::Translator& translator,
                                 const datasets::PairDataset& test, const Arguments& arguments) {
  Progress progress("testing", "examples");
  TranslatorScores scores = translator.test(
      test, {.decoding = decode_options(arguments),
             .on_progress = [&](Index done, Index total) { progress.update(done, total); },
             .across_ranks = true});
  progress.clear();
  doubt_overlap(scores.overlap, test.size(), "test");
  if (scores.all.sources_cut > 0) {
    warn("{} cut to the model's max_length of {}", counted(scores.all.sources_cut, "source"),
         translator.settings().at("max_length"));
  }
  return scores;
}

TrainedTranslator train_and_test(models::TrainOptions options, const PairData& data,
                                 const Arguments& arguments) {
  if (data.test.empty())
    throw Error(
        "there are too few different sources to hold any out for the test; give a --test file");
  note("{}", sizes_text(data.sizes()));
  options.record = data.record;
  std::optional<models::Translator> translator;
  TranslatorScores test;
  narrate(options, {pairs_plan_text, epoch_text,
                    [&](const models::TrainOptions& aloud) -> const models::TrainingReport& {
                      translator = models::Translator::train(data.train, data.validation, aloud);
                      return translator->training_report();
                    },
                    [&] { test = test_translator(*translator, data.test, arguments); }});
  if (!options.run.folder.empty()) {
    models::log_test_metrics(options.run.folder, test.all.metrics());
    write_report(options.run.folder, *translator, data, test, arguments);
  }
  return {*translator, test};
}

Json training_json(const TrainedTranslator& run, const PairData& data) {
  return with_training(
      result_json(run.translator.model(), data.sizes(), data.read_reports, test_json(run.test)),
      run.translator.training_report());
}

}  // namespace heed::cli
