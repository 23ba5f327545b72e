#include "stages.h"

#include <heed/core/runtime.h>
#include <heed/datasets/locate.h>

#include "interrupt.h"
#include "progress.h"

namespace heed::cli {
namespace {

constexpr double loss_smoothing = 0.98;

std::string metrics_text(const optim::Metrics& metrics) {
  return fmt::format("loss {:.4f}, accuracy {:.2f}%", metrics.at("loss"),
                     100 * metrics.at("accuracy"));
}

}  // namespace

models::Settings chosen_settings(const std::string& model, models::Settings base,
                                 const Arguments& arguments) {
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw UsageError("--set takes KEY=VALUE, not '{}'", setting);
    if (arguments.epochs && setting.starts_with("epochs="))
      throw UsageError("give --epochs or --set epochs, not both");
    base[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  if (arguments.epochs) base["epochs"] = std::to_string(*arguments.epochs);
  return models::complete_settings(model, base);
}

datasets::TextSplits read_splits(const std::string& name_or_path) {
  Progress progress("downloading", "MB", 1e6);
  std::optional<DeferInterrupts> downloading;
  auto data =
      datasets::load_text_splits(name_or_path, {.on_download = [&](Index done, Index total) {
                                   if (!downloading) {
                                     downloading.emplace();
                                     note("Downloading {} into {}", name_or_path,
                                          printable(datasets::cache_folder().string()));
                                   }
                                   progress.update(done, total);
                                 }});
  check_interrupt();
  return data;
}

models::TextClassifier train_classifier(const std::string& model, const models::Settings& settings,
                                        const datasets::TextSplits& data,
                                        const Arguments& arguments) {
  note("Training {} on {} examples, with {} for validation, on {} thread{}", model,
       grouped(data.train.size()), grouped(data.validation.size()), threads(),
       threads() == 1 ? "" : "s");
  const DeferInterrupts until_next_step;
  const std::string& epochs = settings.at("epochs");
  Progress progress("training", "steps");
  double losses = 0, weight = 0;
  const auto on_step = [&](const optim::StepReport& step) {
    losses = loss_smoothing * losses + step.loss;
    weight = loss_smoothing * weight + 1;
    progress.update(step.step, step.total_steps,
                    fmt::format("epoch {}/{}  loss {:.3f}", step.epoch, epochs, losses / weight));
  };
  const auto on_epoch = [&](const optim::EpochReport& epoch) {
    progress.clear();
    note("epoch {}/{}: {}{} ({})", epoch.epoch, epochs, metrics_text(epoch.train),
         epoch.validation.empty() ? "" : "; validation " + metrics_text(epoch.validation),
         duration(epoch.train_seconds));
    check_interrupt();
  };
  return models::TextClassifier::train(data.train, data.validation,
                                       {.model = model,
                                        .settings = settings,
                                        .seed = arguments.seed,
                                        .on_step = on_step,
                                        .on_epoch = on_epoch});
}

models::Evaluation test_classifier(const models::TextClassifier& classifier,
                                   const datasets::TextDataset& test) {
  const DeferInterrupts until_next_batch;
  Progress progress("testing", "texts");
  auto evaluation = classifier.evaluate(
      test, {.on_progress = [&](Index done, Index total) { progress.update(done, total); }});
  progress.clear();
  for (const std::string& label : evaluation.unseen_labels) {
    note("The label '{}' was not seen in training: its examples count as wrong", printable(label));
  }
  return evaluation;
}

Json training_json(const models::TextClassifier& classifier, const datasets::TextSplits& data,
                   const models::Evaluation& test) {
  const models::TrainingReport& report = classifier.training_report();
  return {{"model", classifier.model()},
          {"examples",
           {{"train", data.train.size()},
            {"validation", data.validation.size()},
            {"test", data.test.size()}}},
          {"seconds", rounded(seconds_since_start())},
          {"train_tokens", report.tokens},
          {"train_seconds", rounded(report.seconds)},
          {"best_epoch", report.history.best_epoch},
          {"validation", Json(report.history.epochs[report.history.best_epoch - 1].validation)},
          {"test", {{"accuracy", test.accuracy}}}};
}

std::string accuracy_text(const models::Evaluation& evaluation) {
  return fmt::format("{:.2f}% of {} examples", 100 * evaluation.accuracy,
                     grouped(evaluation.examples));
}

}  // namespace heed::cli
