#include "models/src/jobs/results.h"

#include <cmath>

#include "models/src/pipeline/task.h"

namespace heed::models {
namespace {

Json read_reports_json(const DataSummary& data) {
  Json list = Json::array();
  for (const datasets::ReadReport& report : data.read_reports) {
    Json skips = Json::array();
    for (const datasets::Skipped& skipped : report.skipped)
      skips.push_back(
          {{"reason", skipped.reason}, {"count", skipped.count}, {"first", skipped.first}});
    list.push_back({{"name", report.name},
                    {"format", report.format},
                    {data.columns.input_key, report.text_column},
                    {data.columns.output_key, report.label_column},
                    {"examples", report.examples},
                    {"skipped", skips}});
    if (!report.pair_column.empty()) list.back()["pair_column"] = report.pair_column;
    for (const auto& [given, usual] : report.respelled) list.back()["respelled"][given] = usual;
    if (data.columns.has_direction) list.back()["direction_assumed"] = report.direction_assumed;
  }
  return list;
}

// Of the loss, and of the metric that chose the epoch.
std::vector<Chart> learning_curves(const TrainingReport& report) {
  const optim::History& history = report.history;
  const auto steps_per_epoch =
      static_cast<double>(history.epochs.back().step) / static_cast<double>(history.epochs.size());
  Series steps{"training"};
  for (const optim::StepReport& step : history.curve)
    steps.points.emplace_back(static_cast<double>(step.step) / steps_per_epoch, step.loss);
  const auto by_epoch = [&](bool of_training, const Metric& metric) {
    Series series{.name = of_training ? "training" : "validation", .dots = true};
    for (const optim::EpochReport& epoch : history.epochs) {
      const optim::Metrics& values = of_training ? epoch.train : epoch.validation;
      if (values.contains(metric.key))
        series.points.emplace_back(epoch.epoch,
                                   (metric.is_share ? 100 : 1) * values.at(metric.key));
    }
    return series;
  };
  const std::vector<Metric>& metrics = report.plan.metrics;
  const auto chosen = std::ranges::find(metrics, report.chosen_by, &Metric::key);
  const Metric& metric = chosen == metrics.end() ? metrics.back() : *chosen;
  return {{"loss", "epochs", {steps, by_epoch(false, {"loss", "loss"})}},
          {metric.name + (metric.is_share ? ", %" : ""),
           "epochs",
           {by_epoch(true, metric), by_epoch(false, metric)}}};
}

}  // namespace

std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Lines TestResult::lines(const std::string& heading) const {
  Lines all{heading + ": " + text};
  all.insert(all.end(), notes.begin(), notes.end());
  return all;
}

Lines DataSummary::size_lines() const {
  Lines lines{fmt::format("Examples: {} for training, {} for validation", grouped(train),
                          grouped(validation))};
  if (test > 0) lines[0] += fmt::format(", {} for the test", grouped(test));
  if (left_out > 0) {
    lines.push_back(
        fmt::format("Left out of the test: {} that the first model trained or validated on",
                    counted(left_out, "row")));
  }
  return lines;
}

Lines read_lines(const std::vector<datasets::ReadReport>& reports, const ColumnNames& columns) {
  constexpr std::size_t most_files_named = 10;
  Lines lines;
  Index unnamed_files = 0, their_examples = 0;
  for (const datasets::ReadReport& report : reports) {
    if (reports.size() > most_files_named && &report != reports.data() && report.skipped.empty() &&
        report.respelled.empty()) {
      ++unnamed_files;
      their_examples += report.examples;
      continue;
    }
    lines.push_back(fmt::format("Read {} from {}: {}", counted(report.examples, "example"),
                                report.name, report.format));
    if (report.direction_assumed) lines.back() += " (direction assumed; set it with `source`)";
    if (!report.text_column.empty()) {
      lines.back() +=
          report.pair_column.empty()
              ? fmt::format(", {} in '{}'", columns.inputs, report.text_column)
              : fmt::format(", pairs in '{}' and '{}'", report.text_column, report.pair_column);
      if (!report.label_column.empty())
        lines.back() += fmt::format(", {} in '{}'", columns.outputs, report.label_column);
    }
    for (const datasets::Skipped& skipped : report.skipped) {
      lines.push_back(fmt::format("  Skipped {}: {} (first: {})", grouped(skipped.count),
                                  skipped.reason, skipped.first));
    }
    Lines respelled;
    for (const auto& [given, usual] : report.respelled)
      respelled.push_back(
          fmt::format("'{}' as '{}'", detail::shortened(given), detail::shortened(usual)));
    if (!respelled.empty()) {
      lines.push_back(fmt::format("  Read the label {}; `exact_labels` keeps spellings apart",
                                  detail::listed(respelled, detail::labels_listed)));
    }
  }
  if (unnamed_files > 0)
    lines.push_back(fmt::format("Read {} from {}", counted(their_examples, "example"),
                                counted(unnamed_files, "other file")));
  return lines;
}

Json result_json(const Job& job, const Model& model, const DataSummary& data,
                 const TestResult& test) {
  return {
      {"model", model.model()},
      {"task", model.task()},
      {"examples", {{"train", data.train}, {"validation", data.validation}, {"test", data.test}}},
      {"left_out", data.left_out},
      {"seconds", job.seconds()},
      {"read_reports", read_reports_json(data)},
      {"test", test.json},
      {"warnings", job.warnings}};
}

Json training_json(const TrainingReport& report) {
  const Index best = report.history.best_epoch;
  return {{"train_tokens", report.tokens},
          {"train_seconds", std::round(report.seconds * 1000) / 1000},
          {"parameters", report.plan.parameters},
          {"settings", report.plan.settings},
          {"best_epoch", best},
          {"validation",
           Json(report.validation.empty() && best > 0 ? report.history.epochs[best - 1].validation
                                                      : report.validation)},
          {"choices", report.choices},
          {"advice", report.advice}};
}

Page training_page(const Job& job, const Model& model, const TrainOptions& options,
                   const DataSummary& data, const Lines& description, const TestResult& test) {
  const TrainingReport& report = model.training_report();
  std::vector<Figure> figures = test.figures;
  if (!report.history.epochs.empty())
    figures.push_back(
        {fmt::format("{} of {}", report.history.best_epoch, report.history.epochs.size()),
         report.chosen_by.empty() ? "epoch kept"
                                  : "epoch kept, by validation " + report.chosen_by});
  figures.push_back({detail::duration(report.seconds), "of training"});

  GivenOptions settings = model.settings_in_effect();
  settings.merge(given_options(job.data));
  settings.merge(given_options(options));
  settings["seed"] = std::to_string(options.seed);
  if (job.data.limit > 0) settings["limit"] = std::to_string(job.data.limit);
  if (!options.init.empty()) settings["init"] = options.init;

  Lines about = read_lines(data.read_reports, data.columns);
  for (const Lines& more : {data.size_lines(), description, report.plan.summary})
    about.insert(about.end(), more.begin(), more.end());

  const std::string source = std::filesystem::path(job.data.data).filename();
  Page page{fmt::format("{} on {}", model.model(), source.empty() ? job.data.data : source),
            {{"", figures}}};
  if (!test.notes.empty()) page.sections.push_back({"", test.notes});
  if (!job.warnings.empty()) page.sections.push_back({"Warnings", job.warnings});
  Lines choices = report.choices;
  if (!report.advice.empty()) choices.push_back(report.advice);
  if (!choices.empty()) page.sections.push_back({"What was chosen", choices});
  if (!report.history.epochs.empty())
    page.sections.push_back({"Learning curves", learning_curves(report)});
  page.sections.insert(page.sections.end(), test.report.begin(), test.report.end());
  page.sections.insert(page.sections.end(),
                       {Section{"Settings", settings}, Section{"Data", about}});
  return page;
}

}  // namespace heed::models
