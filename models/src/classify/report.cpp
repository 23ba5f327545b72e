// A classifier's scores as text, tables and JSON.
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

// If there are over `most` classes, it has those with the most examples.
template <class Row>
Table table_by_class(const Evaluation& scores, Index most, Lines heading, const Row& row_of) {
  std::vector<ClassMetrics> classes = scores.classes;
  if (std::ssize(classes) > most)
    std::ranges::stable_sort(classes, std::greater(), &ClassMetrics::examples);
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
  return {{"Classes", table_by_class(scores, sizes.classes,
                                     {"label", "examples", "precision", "recall", "F1"}, row_of)},
          confusion_section(scores, sizes)};
}

Section mistakes_section(const Evaluation& scores, const datasets::TextDataset& data) {
  if (scores.mistakes.empty()) return {"Mistakes", Lines{"None on the test examples."}};
  const auto names = [&](const std::vector<Index>& labels) {
    const auto name = [&](Index label) { return label_at(scores, label); };
    return labels.empty() ? "(none)" : listed(mapped(labels, name));
  };
  Table table{{{"text", "label", "predicted", "confidence"}}};
  for (const Mistake& mistake : scores.mistakes) {
    table.rows.push_back({shortened(data.texts[mistake.example], letters_of_a_mistake),
                          names(mistake.actual), names(mistake.predicted),
                          percent(mistake.confidence)});
  }
  return {"The most confident mistakes", table};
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
  for (const Confusion& cell : scores.confusion) {
    json["confusion"].push_back({{"actual", scores.classes[cell.actual].label},
                                 {"predicted", scores.classes[cell.predicted].label},
                                 {"count", cell.count}});
  }
  return json;
}

}  // namespace

TestResult classifier_result(const TestScores<Evaluation>& scores,
                             const datasets::TextDataset& data) {
  const Evaluation& all = scores.all;
  TestResult result =
      test_result(has_label_sets(all) ? "F1" : "accuracy", scores, classifier_scores_text);
  result.json.update(class_details(all));
  result.figures = classifier_figures(all);
  result.tables = class_sections(all, in_terminal);
  result.report = class_sections(all, on_page);
  result.report.push_back(mistakes_section(all, data));
  return result;
}

}  // namespace heed::models
