#include "report_parts.h"

#include "chart.h"
#include "warnings.h"

namespace heed::cli {

Html headline(const models::TrainingReport& report, std::vector<Figure> figures,
              const std::string& overlap) {
  figures.push_back(
      {fmt::format("{} of {}", report.history.best_epoch, report.history.epochs.size()),
       report.chosen_by.empty() ? "epoch kept" : "epoch kept, by validation " + report.chosen_by});
  figures.push_back({duration(report.seconds), "of training"});
  Html all;
  for (const Figure& figure : figures)
    all += html(R"(<div><b>{}</b><span class="note">{}</span></div>)", figure.value, figure.name);
  Html section = html("<div class=\"figures\">{}</div>\n", all);
  if (!overlap.empty()) section += html("<p class=\"text\">{}</p>\n", overlap);
  for (const std::string& warning : warnings())
    section += html("<p class=\"text\"><b>Warning:</b> {}</p>\n", warning);
  return section;
}

Html learning_curves(const optim::History& history, const Charted& charted) {
  if (history.epochs.empty()) return {};
  const auto epochs = static_cast<double>(history.epochs.size());
  Series steps{"training", {}};
  for (const optim::StepReport& step : history.curve) {
    steps.points.emplace_back(
        epochs * static_cast<double>(step.step) / static_cast<double>(history.epochs.back().step),
        step.loss);
  }
  const auto by_epoch = [&](const char* name, optim::Metrics optim::EpochReport::*split,
                            const char* metric, double scale) {
    Series series{name, {}, true};
    for (const optim::EpochReport& epoch : history.epochs) {
      if ((epoch.*split).contains(metric))
        series.points.emplace_back(epoch.epoch, scale * (epoch.*split).at(metric));
    }
    return series;
  };
  const auto train = &optim::EpochReport::train, validation = &optim::EpochReport::validation;
  return html("<h2>Learning curves</h2>\n<div class=\"charts\">{}{}</div>\n",
              line_chart("Loss", {steps, by_epoch("validation", validation, "loss", 1)}, epochs),
              line_chart(charted.title,
                         {by_epoch("training", train, charted.metric, charted.scale),
                          by_epoch("validation", validation, charted.metric, charted.scale)},
                         epochs));
}

Html table_of(const Table& rows, std::size_t text_columns) {
  Html body;
  for (const auto& row : rows) {
    body += html("<tr>");
    for (std::size_t i = 0; i < row.size(); ++i) {
      body += html("<{0}{1}>{2}</{0}>", &row == &rows.front() ? "th" : "td",
                   Html{i < text_columns ? R"( class="text")" : ""}, row[i]);
    }
    body += html("</tr>\n");
  }
  return html("<div class=\"wide\"><table>\n{}</table></div>\n", body);
}

Html settings_section(models::Settings all, const Arguments& arguments) {
  all["seed"] = std::to_string(arguments.seed);
  if (arguments.limit) all["limit"] = std::to_string(*arguments.limit);
  if (arguments.balance) all["balance"] = "on";
  if (arguments.freeze) all["freeze"] = "on";
  if (!arguments.init.empty()) all["init"] = arguments.init;
  if (!arguments.vectors.empty()) all["vectors"] = arguments.vectors;
  if (!arguments.unlabelled.empty()) all["unlabelled"] = arguments.unlabelled;
  Html items;
  for (const auto& [name, value] : all)
    items += html("<li class=\"text\"><span class=\"note\">{}</span> {}</li>\n", name, value);
  return html("<h2>Settings</h2>\n<ul class=\"pairs\">\n{}</ul>\n", items);
}

Html data_section(const std::vector<std::string>& paragraphs) {
  Html section = html("<h2>Data</h2>\n");
  for (const std::string& lines : paragraphs) {
    if (!lines.empty()) section += html("<p class=\"text\">{}</p>\n", lines);
  }
  return section;
}

void write_report_page(const std::filesystem::path& folder, const Arguments& arguments,
                       const Html& body) {
  const std::string source = std::filesystem::path(arguments.data).filename();
  write_page(folder / "report.html",
             fmt::format("{} on {}", arguments.model, source.empty() ? arguments.data : source),
             body);
}

}  // namespace heed::cli
