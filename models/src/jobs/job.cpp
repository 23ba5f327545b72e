#include "models/src/jobs/job.h"

#include <heed/core/runtime.h>
#include <heed/optim/ranks.h>

#include <cmath>

namespace heed::models {
namespace {

constexpr double loss_smoothing = 0.98;
constexpr Index few_examples = 100;
constexpr double notable_overlap = 0.05;

// `own`, and then `added`.
template <class... Args, class Added>
void also(std::function<void(Args...)>& own, Added added) {
  own = [first = std::move(own), added](Args... args) {
    if (first) first(args...);
    added(args...);
  };
}

}  // namespace

std::string metrics_text(const optim::Metrics& values, const std::vector<Metric>& metrics) {
  Lines parts;
  for (const Metric& metric : metrics) {
    if (!values.contains(metric.key)) continue;
    const double value = values.at(metric.key);
    parts.push_back(
        metric.name + " " +
        (metric.is_share ? percent(value) : fmt::format("{:.{}f}", value, metric.decimals)));
  }
  return listed(parts);
}

void Job::note_lines(const Lines& lines) const {
  if (observer.on_note) std::ranges::for_each(lines, observer.on_note);
}

void Job::add_warning(const std::string& sentence) {
  if (std::ranges::count(warnings, sentence) > 0) return;
  warnings.push_back(sentence);
  if (observer.on_warning) observer.on_warning(sentence);
}

void Job::warn_of_overlap(Index overlap, Index examples, std::string_view split) {
  if (static_cast<double>(overlap) <= notable_overlap * static_cast<double>(examples)) return;
  warn("{} of the {} {} examples are also in {}, which may flatter the score", grouped(overlap),
       grouped(examples), split, split == "test" ? "training or validation" : "training");
}

void Job::warn_if_few(Index training_examples) {
  if (training_examples < few_examples && holds_out_test())
    warn("with so few examples, the scores will say little");
}

void Job::warn_of_changes(const datasets::ReadReport& report) {
  for (const datasets::Skipped& skipped : report.skipped) {
    warn("skipped {} of {}: {} (first: {}, counting from 1)", grouped(skipped.count), report.name,
         skipped.reason, skipped.first);
  }
  for (const auto& [given, usual] : report.respelled) {
    warn("the label '{}' counts as '{}'; `exact_labels` keeps spellings apart", shortened(given),
         shortened(usual));
  }
}

void Job::check_interrupt() const {
  if (observer.should_interrupt && observer.should_interrupt()) throw optim::Interrupted();
}

OnProgress Job::progress(std::string stage, std::string unit) const {
  return [this, stage = std::move(stage), unit = std::move(unit)](Index done, Index total) {
    check_interrupt();
    if (observer.on_progress) observer.on_progress({stage, unit, done, total});
  };
}

OnProgress Job::download(std::string what) const {
  return [this, what = std::move(what), has_begun = std::make_shared<bool>(),
          show = progress("downloading", "bytes")](Index done, Index total) {
    if (!std::exchange(*has_begun, true)) note("Downloading {}", what);
    if (done > 0) show(done, total);  // So the rate leaves out what an earlier run fetched.
  };
}

void Job::narrate(TrainOptions& options) {
  if (observer.should_interrupt) options.should_interrupt = observer.should_interrupt;
  also(options.on_start, [this, model = options.model](const TrainingPlan& plan) {
    if (2 * plan.train.unknown_tokens > plan.train.tokens)
      warn(
          "the model cannot read most of this text; if it is pretrained, choose one for the "
          "language");
    plan_ = plan;
    plan_.metrics.insert(plan_.metrics.begin(), {"loss", "loss"});
    losses_ = weight_of_losses_ = 0;
    note_lines(plan.summary);
    if (plan.epochs == 0) return;
    note("Training {} of {} for {} in batches of {}, on {}{}", model,
         counted(plan.parameters, "parameter"), counted(plan.epochs, "epoch"), plan.batch_size,
         counted(threads(), "thread"),
         optim::rank_count() > 1 ? fmt::format(" in each of {} ranks", optim::rank_count()) : "");
  });
  also(options.on_download, download("the pretrained model"));
  also(options.on_labelling, progress("labelling", "texts"));
  also(options.on_stage, [this](const std::string& stage, Index done, Index total) {
    if (observer.on_progress) observer.on_progress({stage, "parts", done, total});
  });
  also(options.on_resume, [this](Index step) { note("Resuming after step {}", grouped(step)); });
  also(options.on_step, [this](const optim::StepReport& step) {
    losses_ = loss_smoothing * losses_ + step.loss;
    weight_of_losses_ = loss_smoothing * weight_of_losses_ + 1;
    if (!observer.on_progress) return;
    observer.on_progress({"training", "steps", step.step, step.total_steps,
                          fmt::format("epoch {}/{}  loss {:.3f}", step.epoch, plan_.epochs,
                                      losses_ / weight_of_losses_)});
  });
  also(options.on_epoch, [this](const optim::EpochReport& epoch) {
    const std::string validation = metrics_text(epoch.validation, plan_.metrics);
    note("epoch {}/{}: {}{}{} ({})", epoch.epoch, plan_.epochs,
         metrics_text(epoch.train, plan_.metrics), validation.empty() ? "" : "; validation ",
         validation, detail::duration(epoch.train_seconds));
  });
}

double Job::seconds() const {
  const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start_;
  return std::round(passed.count() * 1000) / 1000;
}

}  // namespace heed::models
