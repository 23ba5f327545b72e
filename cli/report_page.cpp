#include "report_page.h"

#include "chart.h"
#include "data_summary.h"
#include "scores.h"

namespace heed::cli {
namespace {

constexpr Index classes_on_page = 200;
constexpr Index matrix_classes_on_page = 30;
constexpr std::size_t letters_of_a_mistake = 800;

Html headline(const models::TrainingReport& report, const models::Evaluation& test) {
  const auto figure = [](const std::string& value, const std::string& name) {
    return html(R"(<div><b>{}</b><span class="note">{}</span></div>)", value, name);
  };
  return html(
      "<div class=\"figures\">{}{}{}{}</div>\n",
      figure(percent(test.accuracy), "test accuracy, of " + counted(test.examples, "example")),
      figure(percent(test.macro_f1), "macro F1"),
      figure(fmt::format("{} of {}", report.history.best_epoch, report.history.epochs.size()),
             report.chosen_by.empty() ? "epoch kept"
                                      : "epoch kept, by validation " + report.chosen_by),
      figure(duration(report.seconds), "of training"));
}

Html learning_curves(const optim::History& history) {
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
      if (!(epoch.*split).empty())
        series.points.emplace_back(epoch.epoch, scale * (epoch.*split).at(metric));
    }
    return series;
  };
  const auto train = &optim::EpochReport::train, validation = &optim::EpochReport::validation;
  return html("<h2>Learning curves</h2>\n<div class=\"charts\">{}{}</div>\n",
              line_chart("Loss", {steps, by_epoch("validation", validation, "loss", 1)}, epochs),
              line_chart("Accuracy, %",
                         {by_epoch("training", train, "accuracy", 100),
                          by_epoch("validation", validation, "accuracy", 100)},
                         epochs));
}

// The first row is the heading, and the first `text_columns` columns are words.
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

Html shaded_matrix(const models::Evaluation& test) {
  Html body = html(R"(<tr><th class="text note">actual \ predicted</th>)");
  for (const models::ClassMetrics& column : test.classes)
    body += html("<th><bdi>{}</bdi></th>", short_label(column.label));
  const auto matrix = confusion_matrix(test);
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    body += html("</tr>\n<tr><th class=\"text\">{}</th>", short_label(test.classes[row].label));
    const auto total = static_cast<double>(std::max<Index>(1, test.classes[row].examples));
    for (std::size_t column = 0; column < matrix.size(); ++column) {
      body += html(R"html(<td style="background:rgba({},{:.2f})">{}</td>)html",
                   row == column ? "47,111,208" : "217,99,10",
                   0.6 * static_cast<double>(matrix[row][column]) / total,
                   grouped(matrix[row][column]));
    }
  }
  return html("<div class=\"wide\"><table>\n{}</tr></table></div>\n", body);
}

Html confusion_section(const models::Evaluation& test) {
  if (test.confusion.empty())
    return html("<h2>Confusion by label</h2>\n{}",
                table_of(label_confusion_table(test, classes_on_page), 1));
  if (std::ssize(test.classes) > matrix_classes_on_page)
    return html("<h2>Commonest confusions</h2>\n{}",
                table_of(confusions_table(test, matrix_classes_on_page), 2));
  return html("<h2>Confusion matrix</h2>\n{}", shaded_matrix(test));
}

Html mistakes_section(const models::Evaluation& test, const datasets::TextDataset& data) {
  const auto names = [&](const std::vector<Index>& labels) {
    std::string text;
    for (const Index label : labels)
      text += (text.empty() ? "" : ", ") + short_label(test.classes[label].label);
    return text.empty() ? "(none)" : text;
  };
  Html rows;
  for (const models::Mistake& mistake : test.mistakes) {
    rows += html(
        "<tr><td "
        "class=\"text\">{}</td><td><bdi>{}</bdi></td><td><bdi>{}</bdi></td><td>{}</td></tr>\n",
        shortened(data.texts[mistake.example], letters_of_a_mistake), names(mistake.actual),
        names(mistake.predicted), percent(mistake.confidence));
  }
  if (test.mistakes.empty()) return html("<h2>Mistakes</h2>\n<p>None on the test examples.</p>\n");
  return html(
      "<h2>The most confident mistakes</h2>\n<table>\n<tr><th class=\"text\">text</th>"
      "<th>label</th><th>predicted</th><th>confidence</th></tr>\n{}</table>\n",
      rows);
}

Html settings_section(const models::TextClassifier& classifier, const Arguments& arguments) {
  models::Settings all = classifier.settings();
  all["seed"] = std::to_string(arguments.seed);
  if (arguments.limit) all["limit"] = std::to_string(*arguments.limit);
  if (arguments.balance) all["balance"] = "on";
  if (arguments.freeze) all["freeze"] = "on";
  if (classifier.is_multi_label()) all["multi-label"] = "on";
  if (!arguments.init.empty()) all["init"] = arguments.init;
  if (!arguments.vectors.empty()) all["vectors"] = arguments.vectors;
  Html items;
  for (const auto& [name, value] : all)
    items += html("<li class=\"text\"><span class=\"note\">{}</span> {}</li>\n", name, value);
  return html("<h2>Settings</h2>\n<ul class=\"pairs\">\n{}</ul>\n", items);
}

Html data_section(const models::TrainingPlan& plan, const datasets::TextSplits& data) {
  Html section = html("<h2>Data</h2>\n");
  for (const std::string& lines :
       {sources_text(data.sources), splits_text(data), plan_text(plan)}) {
    if (!lines.empty()) section += html("<p class=\"text\">{}</p>\n", lines);
  }
  return section;
}

}  // namespace

void write_report(const std::filesystem::path& folder, const models::TextClassifier& classifier,
                  const datasets::TextSplits& data, const models::Evaluation& test,
                  const Arguments& arguments) {
  const models::TrainingReport& report = classifier.training_report();
  Html body = headline(report, test);
  body += learning_curves(report.history);
  body += html("<h2>Classes</h2>\n{}", table_of(class_table(test, classes_on_page), 1));
  body += confusion_section(test);
  body += mistakes_section(test, data.test);
  body += settings_section(classifier, arguments);
  body += data_section(report.plan, data);
  const std::string source = std::filesystem::path(arguments.data).filename();
  write_page(folder / "report.html",
             fmt::format("{} on {}", classifier.model(), source.empty() ? arguments.data : source),
             body);
}

}  // namespace heed::cli
