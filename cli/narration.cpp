#include "narration.h"

#include <heed/core/runtime.h>
#include <heed/optim/ranks.h>

#include "data_summary.h"
#include "interrupt.h"
#include "progress.h"

namespace heed::cli {
namespace {

constexpr double loss_smoothing = 0.98;

}  // namespace

Index train_aloud(models::TrainOptions options, const Narration& run) {
  std::optional<Progress> progress;  // Anew for a teacher, and for its student.
  std::optional<DeferInterrupts> until_checkpoint;
  std::string epochs;
  double losses = 0, weight = 0;
  bool is_labelling = false;
  options.should_interrupt = is_interrupted;
  options.on_start = [&](const models::TrainingPlan& plan) {
    if (!until_checkpoint) until_checkpoint.emplace();
    progress.emplace("training", "steps");
    losses = weight = 0;
    epochs = plan.settings.at("epochs");
    if (epochs == "0") return note("{}", run.plan_text(plan));
    note("{}\nTraining {} of {} for {} in batches of {}, on {}{}", run.plan_text(plan),
         options.model, counted(plan.parameters, "parameter"), counted(std::stoll(epochs), "epoch"),
         plan.settings.at("batch_size"), counted(threads(), "thread"),
         optim::rank_count() > 1 ? fmt::format(" in each of {} ranks", optim::rank_count()) : "");
  };
  options.on_labelling = [&](Index done, Index total) {
    if (!std::exchange(is_labelling, true)) progress.emplace("labelling", "texts");
    progress->update(done, total);
  };
  options.on_resume = [](Index step) { note("Resuming after step {}", grouped(step)); };
  options.on_step = [&](const optim::StepReport& step) {
    losses = loss_smoothing * losses + step.loss;
    weight = loss_smoothing * weight + 1;
    progress->update(step.step, step.total_steps,
                     fmt::format("epoch {}/{}  loss {:.3f}", step.epoch, epochs, losses / weight));
  };
  options.on_epoch = [&](const optim::EpochReport& epoch) {
    progress->clear();
    note("epoch {}/{}: {}{} ({})", epoch.epoch, epochs, run.metrics_text(epoch.train),
         epoch.validation.empty() ? "" : "; validation " + run.metrics_text(epoch.validation),
         duration(epoch.train_seconds));
  };
  const optim::History& history = run.train(options).history;
  if (std::ssize(history.epochs) < std::stoll(epochs))
    note("Validation is all but exact, so training ends early");
  return history.best_epoch;
}

models::TrainOptions training_options(const Arguments& arguments) {
  models::Settings settings;
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw UsageError("--set takes KEY=VALUE, not '{}'", setting);
    if (arguments.epochs && setting.starts_with("epochs="))
      throw UsageError("give --epochs or --set epochs, not both");
    settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  if (arguments.epochs) settings["epochs"] = std::to_string(*arguments.epochs);
  if (arguments.beam) settings["beam"] = std::to_string(*arguments.beam);
  if (arguments.out && arguments.out->empty()) throw UsageError("--out needs a folder's name");
  return {.model = arguments.model,
          .settings = settings,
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

void narrate(models::TrainOptions options, const Narration& run) {
  const std::filesystem::path folder_path = options.run.folder;
  const std::string folder = printable(folder_path.string());
  if (options.run.resume && !models::has_checkpoint(folder_path))
    note("{} has no checkpoint, so the run starts from the beginning", folder);
  try {
    const Index kept = train_aloud(std::move(options), run);
    check_interrupt();
    note("Kept {}{}; now testing", kept == 0 ? "the model as it is" : fmt::format("epoch {}", kept),
         folder.empty() ? "" : ", and saved it in " + folder);
    run.test();
  } catch (const optim::Interrupted&) {
    if (!folder.empty() && models::has_checkpoint(folder_path))
      note("The run is saved in {}. To go on, repeat the command with --resume", folder);
    throw;
  }
}

std::string sizes_text(const SplitSizes& sizes) {
  return fmt::format("Examples: {} for training, {} for validation, {} for the test",
                     grouped(sizes.train), grouped(sizes.validation), grouped(sizes.test));
}

Json result_json(const std::string& model, const SplitSizes& sizes,
                 const std::vector<datasets::SourceReport>& sources, Json test) {
  return {{"model", model},
          {"examples",
           {{"train", sizes.train}, {"validation", sizes.validation}, {"test", sizes.test}}},
          {"seconds", rounded(seconds_since_start())},
          {"sources", sources_json(sources)},
          {"test", std::move(test)}};
}

Json with_training(Json result, const models::TrainingReport& report) {
  const Index best = report.history.best_epoch;
  result.update({{"train_tokens", report.tokens},
                 {"train_seconds", rounded(report.seconds)},
                 {"parameters", report.plan.parameters},
                 {"settings", report.plan.settings},
                 {"best_epoch", best},
                 {"validation", Json(best == 0 ? optim::Metrics()
                                               : report.history.epochs[best - 1].validation)}});
  return result;
}

}  // namespace heed::cli
