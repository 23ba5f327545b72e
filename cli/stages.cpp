#include "stages.h"

#include <heed/core/runtime.h>
#include <heed/datasets/locate.h>

#include "data_doubts.h"
#include "data_summary.h"
#include "interrupt.h"
#include "progress.h"
#include "report_page.h"
#include "scores.h"

namespace heed::cli {
namespace {

constexpr double loss_smoothing = 0.98;
constexpr Index most_unseen_labels_named = 10;

std::string metrics_text(const optim::Metrics& metrics, bool with_f1) {
  std::string text =
      fmt::format("loss {:.4f}, accuracy {}", metrics.at("loss"), percent(metrics.at("accuracy")));
  if (with_f1) {
    text += fmt::format(", F1 macro {}, micro {}", percent(metrics.at("macro_f1")),
                        percent(metrics.at("micro_f1")));
  }
  return text;
}

models::TextClassifier train_aloud(models::TrainOptions options, const datasets::TextSplits& data) {
  note("{}", splits_text(data));
  for (const std::string& doubt : doubts_about(data)) note("Warning: {}", doubt);
  Progress progress("training", "steps");
  std::optional<DeferInterrupts> until_checkpoint;
  std::string epochs;
  double losses = 0, weight = 0;
  options.should_interrupt = is_interrupted;
  options.on_start = [&](const models::TrainingPlan& plan) {
    until_checkpoint.emplace();
    epochs = plan.settings.at("epochs");
    note("{}\nTraining {} of {} for {} in batches of {}, on {}", plan_text(plan), options.model,
         counted(plan.parameters, "parameter"), counted(std::stoll(epochs), "epoch"),
         plan.settings.at("batch_size"), counted(threads(), "thread"));
  };
  options.on_resume = [](Index step) { note("Resuming after step {}", grouped(step)); };
  options.on_step = [&](const optim::StepReport& step) {
    losses = loss_smoothing * losses + step.loss;
    weight = loss_smoothing * weight + 1;
    progress.update(step.step, step.total_steps,
                    fmt::format("epoch {}/{}  loss {:.3f}", step.epoch, epochs, losses / weight));
  };
  options.on_epoch = [&](const optim::EpochReport& epoch) {
    progress.clear();
    const bool with_f1 = options.balance || data.train.is_multi_label();
    note("epoch {}/{}: {}{} ({})", epoch.epoch, epochs, metrics_text(epoch.train, false),
         epoch.validation.empty() ? "" : "; validation " + metrics_text(epoch.validation, with_f1),
         duration(epoch.train_seconds));
  };
  return models::TextClassifier::train(data.train, data.validation, options);
}

}  // namespace

models::TrainOptions training_options(models::Settings base, const Arguments& arguments) {
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw UsageError("--set takes KEY=VALUE, not '{}'", setting);
    if (arguments.epochs && setting.starts_with("epochs="))
      throw UsageError("give --epochs or --set epochs, not both");
    base[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  if (arguments.epochs) base["epochs"] = std::to_string(*arguments.epochs);
  if (arguments.out && arguments.out->empty()) throw UsageError("--out needs a folder's name");
  return {.model = arguments.model,
          .settings = base,
          .seed = arguments.seed,
          .run = {.folder = arguments.out.value_or(""),
                  .resume = arguments.resume,
                  .overwrite = arguments.overwrite,
                  .checkpoint_seconds = static_cast<double>(arguments.checkpoint_seconds)},
          .init = arguments.init,
          .vectors = arguments.vectors,
          .freeze = arguments.freeze,
          .balance = arguments.balance};
}

datasets::TextSplits read_splits(const std::string& name_or_path, const Arguments& arguments) {
  Progress progress("downloading", "MB", 1e6);
  std::optional<DeferInterrupts> downloading;
  const auto on_download = [&](Index done, Index total) {
    if (!downloading) {
      downloading.emplace();
      note("Downloading {} into {}", name_or_path, printable(datasets::cache_folder().string()));
    }
    check_interrupt();
    progress.update(done, total);
  };
  auto data = datasets::load_text_splits(name_or_path, {.text_column = arguments.text_column,
                                                        .label_column = arguments.label_column,
                                                        .encoding = arguments.encoding,
                                                        .multi_label = arguments.multi_label,
                                                        .on_download = on_download});
  check_interrupt();
  progress.clear();
  note("{}", sources_text(data.sources));
  return data;
}

datasets::TextDataset held_out_part(datasets::TextSplits& data) {
  if (!data.test.empty()) return std::move(data.test);
  if (data.validation.empty()) return std::move(data.train);
  note("The data has no test split, so its validation split stands in");
  return std::move(data.validation);
}

models::Evaluation test_classifier(const models::TextClassifier& classifier,
                                   const datasets::TextDataset& test) {
  Progress progress("testing", "texts");
  auto evaluation = classifier.evaluate(
      test, {.on_progress = [&](Index done, Index total) { progress.update(done, total); }});
  progress.clear();
  const Index unseen = std::ssize(evaluation.unseen_labels);
  for (Index i = 0; i < std::min(unseen, most_unseen_labels_named); ++i) {
    note("The label '{}' was not seen in training: its examples count as wrong",
         short_label(evaluation.unseen_labels[i]));
  }
  if (unseen > most_unseen_labels_named)
    note("Nor were {} more", grouped(unseen - most_unseen_labels_named));
  return evaluation;
}

TrainedRun train_and_test(models::TrainOptions options, const datasets::TextSplits& data,
                          const Arguments& arguments) {
  if (data.test.empty()) {
    throw Error(
        "no label has a second example, so none can be held out for the test; check the "
        "label column (--label-column), or give a --test file");
  }
  const std::filesystem::path folder = options.run.folder;
  if (options.run.resume && !models::has_checkpoint(folder))
    note("{} has no checkpoint, so the run starts from the beginning", printable(folder.string()));
  try {
    const auto classifier = train_aloud(std::move(options), data);
    check_interrupt();
    note("Kept epoch {}{}; now testing", classifier.training_report().history.best_epoch,
         folder.empty() ? "" : ", and saved it in " + printable(folder.string()));
    TrainedRun run{classifier, test_classifier(classifier, data.test)};
    if (!folder.empty()) {
      models::log_test_metrics(folder, run.test.metrics());
      write_report(folder, classifier, data, run.test, arguments);
    }
    return run;
  } catch (const optim::Interrupted&) {
    if (!folder.empty())
      note("The run is saved in {}. To go on, repeat the command with --resume",
           printable(folder.string()));
    throw;
  }
}

Json training_json(const TrainedRun& run, const datasets::TextSplits& data) {
  const models::TrainingReport& report = run.classifier.training_report();
  return {{"model", run.classifier.model()},
          {"examples",
           {{"train", data.train.size()},
            {"validation", data.validation.size()},
            {"test", data.test.size()}}},
          {"seconds", rounded(seconds_since_start())},
          {"train_tokens", report.tokens},
          {"train_seconds", rounded(report.seconds)},
          {"parameters", report.plan.parameters},
          {"settings", report.plan.settings},
          {"sources", sources_json(data.sources)},
          {"best_epoch", report.history.best_epoch},
          {"validation", Json(report.history.epochs[report.history.best_epoch - 1].validation)},
          {"test", scores_json(run.test)}};
}

}  // namespace heed::cli
