// A classifier's scores as text, tables and JSON.
#include "models/src/classify/classes.h"
#include "models/src/classify/classification.h"

namespace heed::models {
namespace {

// How many rows there is space for.
struct TableSizes {
  Index classes, matrix_classes, confusions;
};

constexpr TableSizes in_terminal{40, 12, 15}, on_page{200, 30, 30};
constexpr std::size_t letters_of_a_mistake = 800;

bool has_label_sets(const Evaluation& scores) { return scores.confusion.empty(); }

std::string label_at(const Evaluation& scores, Index position) {
  return shortened(scores.classes[position].label);
}

Table at_most(Index rows, Table table) {
  const Index rest = std::ssize(table.rows) - 1 - rows;
  if (rest <= 0) return table;
  table.rows.resize(1 + rows);
  table.rows.emplace_back(table.rows[0].size())[0] = fmt::format("and {} more", grouped(rest));
  return table;
}

// The weakest first, and last any that neither occur nor were predicted.
template <class Row>
Table table_by_class(const Evaluation& scores, Index most, Lines heading, const Row& row_of) {
  std::vector<ClassMetrics> classes = scores.classes;
  std::ranges::stable_sort(classes, {}, [](const ClassMetrics& row) {
    return std::tuple(row.examples + row.predicted == 0, row.f1, -row.examples);
  });
  Table table{{std::move(heading)}};
  std::ranges::transform(classes, std::back_inserter(table.rows), row_of);
  return at_most(most, table);
}

Table confusion_matrix(const Evaluation& scores) {
  const std::size_t count = scores.classes.size();
  Table table{{{"actual \\ predicted"}}, 1, {count, std::vector<double>(1 + count)}};
  for (const ClassMetrics& row : scores.classes) {
    table.rows[0].push_back(shortened(row.label));
    table.rows.emplace_back(1 + count, "0")[0] = shortened(row.label);
  }
  for (const auto& [actual, predicted, examples] : scores.confusion) {
    table.rows[1 + actual][1 + predicted] = grouped(examples);
    table.shades[actual][1 + predicted] = (actual == predicted ? 1 : -1) *
                                          static_cast<double>(examples) /
                                          static_cast<double>(scores.classes[actual].examples);
  }
  return table;
}

Section confusion_section(const Evaluation& scores, const TableSizes& sizes) {
  if (has_label_sets(scores)) {
    const auto row_of = [&](const ClassMetrics& row) -> Lines {
      const Index wrongly_given = row.predicted - row.correct;
      return {shortened(row.label), grouped(row.correct), grouped(row.examples - row.correct),
              grouped(wrongly_given), grouped(scores.examples - row.examples - wrongly_given)};
    };
    const Lines heading{"label", "found", "missed", "wrongly given", "rightly left out"};
    return {"Confusion by label", table_by_class(scores, sizes.classes, heading, row_of)};
  }
  if (std::ssize(scores.classes) <= sizes.matrix_classes)
    return {"Confusion matrix", confusion_matrix(scores)};
  std::vector<Confusion> cells = scores.confusion;
  std::ranges::stable_sort(cells, std::greater(), &Confusion::count);
  Table table{{{"actual", "predicted", "examples"}}, 2};
  for (const auto& [actual, predicted, examples] : cells) {
    if (actual != predicted)
      table.rows.push_back(
          {label_at(scores, actual), label_at(scores, predicted), grouped(examples)});
  }
  return {"Commonest confusions", at_most(sizes.confusions, table)};
}

std::vector<Section> class_sections(const Evaluation& scores, const TableSizes& sizes) {
  const auto row_of = [](const ClassMetrics& row) -> Lines {
    return {shortened(row.label), grouped(row.examples), percent(row.precision),
            percent(row.recall), percent(row.f1)};
  };
  return {{"Classes, the weakest first",
           table_by_class(scores, sizes.classes, {"label", "examples", "precision", "recall", "F1"},
                          row_of)},
          confusion_section(scores, sizes)};
}

// Those of the test, and those that training found among its held-out rows.
Section mislabelled_section(const Evaluation& scores, const datasets::TextDataset& data,
                            const TrainingReport& training) {
  constexpr const char* title = "Rows that are probably mislabelled";
  Table table{{{"text", "label", "predicted", "split", "confidence"}}, 3};
  const auto add = [&](const std::vector<SuspectRow>& rows, const char* split) {
    const auto named = [](const std::string& labels) {
      return labels.empty() ? "(none)" : shortened(labels, 100);
    };
    for (const SuspectRow& row : rows) {
      table.rows.push_back({shortened(row.text, letters_of_a_mistake), named(row.label),
                            named(row.predicted), split, percent(row.confidence)});
    }
  };
  add(training.mislabelled, training.validation.empty() ? "validation" : "training");
  add(probably_mislabelled(scores, data), "test");
  if (table.rows.size() == 1) return {title, Lines{"The model is not sure of any mistake."}};
  return {title, table};
}

// What `min_probability` would do.
Section coverage_section(const Evaluation& scores) {
  Table table{{{"min probability", "coverage",
                has_label_sets(scores) ? "likeliest label right" : "accuracy"}},
              0};
  for (const ConfidenceBin& bin : scores.coverage) {
    if (bin.examples == 0) break;
    table.rows.push_back(
        {fmt::format("{:.2f}", bin.least),
         percent(static_cast<double>(bin.examples) / static_cast<double>(scores.examples)),
         percent(bin.accuracy)});
  }
  return {"Accuracy against coverage, when abstaining", table};
}

Section probability_charts(const Evaluation& scores) {
  Series model{.name = "model", .dots = true}, answered = model;
  for (const ConfidenceBin& bin : scores.reliability)
    model.points.emplace_back(100 * bin.confidence, 100 * bin.accuracy);
  for (const ConfidenceBin& bin : scores.coverage) {
    if (bin.examples == 0) break;
    answered.points.emplace_back(
        100 * static_cast<double>(bin.examples) / static_cast<double>(scores.examples),
        100 * bin.accuracy);
  }
  return {"Can the probabilities be trusted?",
          std::vector<Chart>{{"Reliability diagram: accuracy, %",
                              "probability of the likeliest label, %",
                              {model, {"ideal", {{0, 0}, {100, 100}}}}},
                             {"Accuracy when abstaining, %", "coverage, %", {answered}}}};
}

std::string classifier_scores_text(const Evaluation& scores) {
  const std::string right =
      fmt::format("{} of {}", percent(scores.accuracy), counted(scores.examples, "example"));
  if (has_label_sets(scores)) {
    return fmt::format("micro {}, macro {}; {} have every label right", percent(scores.micro_f1),
                       percent(scores.macro_f1), right);
  }
  return fmt::format("{}; majority class {}; macro F1 {}", right, percent(scores.majority_share()),
                     percent(scores.macro_f1));
}

std::vector<Figure> classifier_figures(const Evaluation& scores) {
  const std::string examples = counted(scores.examples, "example");
  if (has_label_sets(scores)) {
    return {{percent(scores.micro_f1), "test micro F1, of " + examples},
            {percent(scores.macro_f1), "macro F1"},
            {percent(scores.accuracy), "have every label right"}};
  }
  return {{percent(scores.accuracy), "test accuracy, of " + examples},
          {percent(scores.majority_share()), "majority class"},
          {percent(scores.macro_f1), "macro F1"}};
}

Json class_details(const Evaluation& scores) {
  Json json{{"majority_share", scores.majority_share()},
            {"calibration_error", scores.calibration_error},
            {"coverage", Json::array()},
            {"classes", Json::array()},
            {"confusion", Json::array()},
            {"unseen_labels", scores.unseen_labels}};
  for (const ClassMetrics& row : scores.classes) {
    json["classes"].push_back({{"label", row.label},
                               {"examples", row.examples},
                               {"predicted", row.predicted},
                               {"correct", row.correct},
                               {"precision", row.precision},
                               {"recall", row.recall},
                               {"f1", row.f1}});
  }
  for (const ConfidenceBin& bin : scores.coverage) {
    json["coverage"].push_back(
        {{"min_probability", bin.least}, {"examples", bin.examples}, {"accuracy", bin.accuracy}});
  }
  for (const Confusion& cell : scores.confusion) {
    json["confusion"].push_back({{"actual", scores.classes[cell.actual].label},
                                 {"predicted", scores.classes[cell.predicted].label},
                                 {"count", cell.count}});
  }
  return json;
}

}  // namespace

TestResult classifier_result(const TestScores<Evaluation>& scores,
                             const datasets::TextDataset& data, const TrainingReport& training) {
  const Evaluation& all = scores.all;
  TestResult result =
      test_result(has_label_sets(all) ? "F1" : "accuracy", scores, classifier_scores_text);
  result.json.update(class_details(all));
  result.figures = classifier_figures(all);
  result.figures.push_back({percent(all.calibration_error), "calibration error"});
  result.tables = class_sections(all, in_terminal);
  result.tables.push_back(coverage_section(all));
  result.tables.push_back(
      {"", Lines{"Expected calibration error: " + percent(all.calibration_error)}});
  result.report = {probability_charts(all), coverage_section(all)};
  std::ranges::move(class_sections(all, on_page), std::back_inserter(result.report));
  result.report.push_back(mislabelled_section(all, data, training));
  return result;
}

}  // namespace heed::models
