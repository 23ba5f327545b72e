#include "text_stages.h"

#include <heed/core/random.h>
#include <heed/datasets/locate.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "data_doubts.h"
#include "data_summary.h"
#include "download_notes.h"
#include "interrupt.h"
#include "progress.h"
#include "result_json.h"
#include "text_report.h"
#include "warnings.h"

namespace heed::cli {
namespace {

constexpr Index most_unseen_labels_named = 10;

datasets::TextReadOptions read_options(const Arguments& arguments) {
  return {.text_column = arguments.text_column,
          .label_column = arguments.label_column,
          .encoding = arguments.encoding,
          .multi_label = arguments.multi_label};
}

bool names_own_file(const Arguments& arguments) {
  return std::ranges::any_of(
      std::array{arguments.data, arguments.validation, arguments.test, arguments.unlabelled},
      [](const std::string& input) { return !input.empty() && !datasets::is_named_set(input); });
}

datasets::TextSplits read_splits(const std::string& name_or_path, const Arguments& arguments) {
  std::optional<DownloadNotes> notes;
  datasets::TextReadOptions options = read_options(arguments);
  if (datasets::is_named_set(name_or_path) && names_own_file(arguments))
    options.text_column = options.label_column = "";  // They are meant for that file.
  options.on_download = [&](Index done, Index total) {
    if (!notes) notes.emplace(name_or_path + " into " + datasets::cache_folder().string());
    (*notes)(done, total);
  };
  auto data = datasets::load_text_splits(name_or_path, options);
  check_interrupt();
  note("{}", read_reports_text(data.read_reports));
  return data;
}

// Without copies of held-out texts, which would come back with the teacher's labels.
std::vector<std::string> apart_from_held_out(std::vector<std::string> texts,
                                             const datasets::TextSplits& data,
                                             datasets::SplitMethod method) {
  std::vector<std::string> held_out = data.test.texts;
  held_out.insert(held_out.end(), data.validation.texts.begin(), data.validation.texts.end());
  if (method == datasets::SplitMethod::by_position) {
    const std::unordered_set<std::string_view> exact(held_out.begin(), held_out.end());
    std::erase_if(texts, [&](const std::string& text) { return exact.contains(text); });
    return texts;
  }
  datasets::TextDataset all{.texts = std::move(held_out), .classes = {""}};
  datasets::RowRecord record;
  record.add(datasets::RowUse::validated, fingerprints(all));
  std::ranges::move(texts, std::back_inserter(all.texts));
  all.labels.resize(all.texts.size());
  return unseen_rows(std::move(all), record).texts;
}

}  // namespace

std::string metrics_text(const optim::Metrics& metrics, bool with_f1) {
  std::string text = fmt::format("loss {:.4f}, ", metrics.at("loss"));
  if (with_f1 && metrics.contains("macro_f1")) {
    text += fmt::format("F1 macro {}, micro {}, ", percent(metrics.at("macro_f1")),
                        percent(metrics.at("micro_f1")));
  }
  return text + "accuracy " + percent(metrics.at("accuracy"));
}

Reader<datasets::TextSplits> text_reader(const Arguments& arguments,
                                         const models::TextClassifier* earlier) {
  Arguments reading = arguments;
  reading.multi_label |= earlier != nullptr && earlier->is_multi_label();
  return [reading](const std::string& path) { return read_splits(path, reading); };
}

std::vector<std::string> unlabelled_texts(const datasets::TextSplits& data,
                                          const Arguments& arguments,
                                          datasets::SplitMethod method) {
  std::vector<std::string> texts =
      datasets::read_unlabelled(arguments.unlabelled, read_options(arguments));
  note("Read {} from {}", counted(std::ssize(texts), "unlabelled text"),
       printable(arguments.unlabelled));
  const Index read = std::ssize(texts);
  texts = apart_from_held_out(std::move(texts), data, method);
  const Index left_out = read - std::ssize(texts);
  if (texts.empty()) throw Error("every text of {} is held out", arguments.unlabelled);
  if (left_out > 0)
    note("  Skipped {}: also held out, for validation or the test", grouped(left_out));
  const std::unordered_set<std::string_view> trained(data.train.texts.begin(),
                                                     data.train.texts.end());
  const auto known = static_cast<Index>(
      std::erase_if(texts, [&](const std::string& text) { return trained.contains(text); }));
  if (texts.empty())
    throw Error("every text of {} is also among the labelled ones", arguments.unlabelled);
  if (known > 0) note("  Skipped {}: also in training, with a label", grouped(known));
  if (arguments.limit && *arguments.limit < std::ssize(texts)) {
    Generator(arguments.seed).fork("unlabelled").shuffle(texts);
    texts.resize(*arguments.limit);
  }
  return texts;
}

ClassifierScores test_classifier(const models::TextClassifier& classifier,
                                 const datasets::TextDataset& test) {
  Progress progress("testing", "texts");
  ClassifierScores scores = classifier.test(
      test, {.on_progress = [&](Index done, Index total) { progress.update(done, total); },
             .across_ranks = true});
  progress.clear();
  doubt_overlap(scores.overlap, test.size(), "test");
  const std::vector<std::string>& unseen = scores.all.unseen_labels;
  for (Index i = 0; i < std::min(std::ssize(unseen), most_unseen_labels_named); ++i) {
    warn("the label '{}' was not seen in training: its examples count as wrong",
         short_label(unseen[i]));
  }
  if (const Index rest = std::ssize(unseen) - most_unseen_labels_named; rest > 0)
    warn("{} more labels were not seen in training", grouped(rest));
  return scores;
}

TrainedRun train_and_test(models::TrainOptions options, const TextData& data,
                          const Arguments& arguments) {
  if (data.test.empty()) {
    throw Error(
        "no label has two different texts, so none can be held out for the test; check the "
        "columns (--text-column, --label-column), or give a --test file");
  }
  note("{}", splits_text(data));
  for (const std::string& doubt : doubts_about(data)) add_warning(doubt);
  options.record = data.record;
  DownloadNotes download("the pretrained model");
  options.on_download = std::ref(download);
  const bool with_f1 = options.balance || data.train.is_multi_label();
  std::optional<models::TextClassifier> classifier;
  ClassifierScores test;
  narrate(options,
          {plan_text, [&](const optim::Metrics& metrics) { return metrics_text(metrics, with_f1); },
           [&](const models::TrainOptions& aloud) -> const models::TrainingReport& {
             classifier = models::TextClassifier::train(data.train, data.validation, aloud);
             return classifier->training_report();
           },
           [&] { test = test_classifier(*classifier, data.test); }});
  if (!options.run.folder.empty()) {
    models::log_test_metrics(options.run.folder, test.all.metrics());
    write_report(options.run.folder, *classifier, data, test, arguments);
  }
  return {*classifier, test};
}

Json training_json(const TrainedRun& run, const TextData& data) {
  return with_training(
      result_json(run.classifier.model(), data.sizes(), data.read_reports, test_json(run.test)),
      run.classifier.training_report());
}

}  // namespace heed::cli
