#include "text_report.h"

#include "data_summary.h"
#include "report_parts.h"

namespace heed::cli {
namespace {

constexpr Index classes_on_page = 200;
constexpr Index matrix_classes_on_page = 30;
constexpr std::size_t letters_of_a_mistake = 800;

std::vector<Figure> headline_figures(const models::Evaluation& test) {
  const std::string examples = counted(test.examples, "example");
  if (test.confusion.empty()) {
    return {{percent(test.micro_f1), "test micro F1, of " + examples},
            {percent(test.macro_f1), "macro F1"},
            {percent(test.accuracy), "have every label right"}};
  }
  return {{percent(test.accuracy), "test accuracy, of " + examples},
          {percent(test.majority_share()), "majority class"},
          {percent(test.macro_f1), "macro F1"}};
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

}  // namespace

void write_report(const std::filesystem::path& folder, const models::TextClassifier& classifier,
                  const TextData& data, const ClassifierScores& scores,
                  const Arguments& arguments) {
  const models::Evaluation& test = scores.all;
  const models::TrainingReport& report = classifier.training_report();
  Html body = headline(report, headline_figures(test), overlap_text(scores));
  body += learning_curves(report.history, {"accuracy", "Accuracy, %", 100});
  body += html("<h2>Classes</h2>\n{}", table_of(class_table(test, classes_on_page), 1));
  body += confusion_section(test);
  body += mistakes_section(test, data.test);
  models::Settings settings = classifier.settings();
  if (classifier.is_multi_label()) settings["multi-label"] = "on";
  body += settings_section(settings, arguments);
  body += data_section(
      {read_reports_text(data.read_reports), splits_text(data), plan_text(report.plan)});
  write_report_page(folder, arguments, body);
}

}  // namespace heed::cli
