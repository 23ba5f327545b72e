#include "scores.h"

#include <algorithm>

#include "test_results.h"

namespace heed::cli {
namespace {

constexpr Index classes_in_terminal = 40;
constexpr Index matrix_classes_in_terminal = 12;
constexpr Index confusions_in_terminal = 15;

void count_the_rest(Table& table, Index rest) {
  if (rest <= 0) return;
  table.emplace_back(table.front().size());
  table.back().front() = fmt::format("and {} more", grouped(rest));
}

template <class Row>
Table table_by_class(const models::Evaluation& evaluation, Index most,
                     std::vector<std::string> heading, const Row& row_of) {
  std::vector<models::ClassMetrics> classes = evaluation.classes;
  if (std::ssize(classes) > most) {
    std::stable_sort(classes.begin(), classes.end(),
                     [](const auto& a, const auto& b) { return a.examples > b.examples; });
    classes.resize(most);
  }
  Table table{std::move(heading)};
  for (const models::ClassMetrics& metrics : classes) table.push_back(row_of(metrics));
  count_the_rest(table, std::ssize(evaluation.classes) - most);
  return table;
}

Table matrix_table(const models::Evaluation& evaluation) {
  Table table{{"actual \\ predicted"}};
  const auto matrix = confusion_matrix(evaluation);
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    table.front().push_back(short_label(evaluation.classes[row].label));
    table.push_back({table.front().back()});
    for (const Index count : matrix[row]) table.back().push_back(grouped(count));
  }
  return table;
}

}  // namespace

Table class_table(const models::Evaluation& evaluation, Index most) {
  return table_by_class(evaluation, most, {"label", "examples", "precision", "recall", "F1"},
                        [](const models::ClassMetrics& row) -> std::vector<std::string> {
                          return {short_label(row.label), grouped(row.examples),
                                  percent(row.precision), percent(row.recall), percent(row.f1)};
                        });
}

Table label_confusion_table(const models::Evaluation& evaluation, Index most) {
  return table_by_class(evaluation, most,
                        {"label", "found", "missed", "wrongly given", "rightly left out"},
                        [&](const models::ClassMetrics& row) -> std::vector<std::string> {
                          const Index wrongly_given = row.predicted - row.correct;
                          return {short_label(row.label), grouped(row.correct),
                                  grouped(row.examples - row.correct), grouped(wrongly_given),
                                  grouped(evaluation.examples - row.examples - wrongly_given)};
                        });
}

Table confusions_table(const models::Evaluation& evaluation, Index most) {
  std::vector<models::Confusion> cells = evaluation.confusion;
  std::erase_if(cells, [](const auto& cell) { return cell.actual == cell.predicted; });
  std::stable_sort(cells.begin(), cells.end(),
                   [](const auto& a, const auto& b) { return a.count > b.count; });
  Table table{{"actual", "predicted", "examples"}};
  for (Index i = 0; i < std::min(most, std::ssize(cells)); ++i) {
    table.push_back({short_label(evaluation.classes[cells[i].actual].label),
                     short_label(evaluation.classes[cells[i].predicted].label),
                     grouped(cells[i].count)});
  }
  count_the_rest(table, std::ssize(cells) - most);
  return table;
}

std::vector<std::vector<Index>> confusion_matrix(const models::Evaluation& evaluation) {
  std::vector matrix(evaluation.classes.size(), std::vector<Index>(evaluation.classes.size()));
  for (const models::Confusion& cell : evaluation.confusion)
    matrix[cell.actual][cell.predicted] = cell.count;
  return matrix;
}

std::string score_name(const models::Evaluation& evaluation) {
  return evaluation.confusion.empty() ? "F1" : "accuracy";
}

std::string score_text(const models::Evaluation& evaluation) {
  const std::string right = fmt::format("{} of {}", percent(evaluation.accuracy),
                                        counted(evaluation.examples, "example"));
  if (evaluation.confusion.empty()) {
    return fmt::format("micro {}, macro {}; {} have every label right",
                       percent(evaluation.micro_f1), percent(evaluation.macro_f1), right);
  }
  return fmt::format("{}; majority class {}; macro F1 {}", right,
                     percent(evaluation.majority_share()), percent(evaluation.macro_f1));
}

std::string errors_text(const optim::Metrics& metrics) {
  return fmt::format("BLEU {:.2f}, WER {}, CER {}", metrics.at("bleu"), percent(metrics.at("wer")),
                     percent(metrics.at("cer")));
}

std::string score_text(const models::TranslationEvaluation& scores) {
  return fmt::format("{} of {} exactly right; {}", percent(scores.accuracy),
                     counted(scores.examples, "example"), errors_text(scores.metrics()));
}

void print_scores(const models::TestScores<models::TranslationEvaluation>& scores) {
  print_line("Accuracy: {}", score_text(scores.all));
  if (scores.overlap > 0) print_line("{}", overlap_text(scores));
}

void print_scores(const models::TestScores<models::Evaluation>& scores) {
  const models::Evaluation& evaluation = scores.all;
  print_line("{}: {}", evaluation.confusion.empty() ? "F1" : "Accuracy", score_text(evaluation));
  if (scores.overlap > 0) print_line("{}", overlap_text(scores));
  print_line("");
  print_table(class_table(evaluation, classes_in_terminal));
  print_line("");
  if (evaluation.confusion.empty()) {
    print_table(label_confusion_table(evaluation, classes_in_terminal));
  } else if (std::ssize(evaluation.classes) > matrix_classes_in_terminal) {
    print_table(confusions_table(evaluation, confusions_in_terminal));
  } else {
    print_table(matrix_table(evaluation));
  }
}

Json scores_json(const models::Evaluation& evaluation) {
  Json json = evaluation.metrics();
  json["majority_share"] = evaluation.majority_share();
  json["classes"] = Json::array();
  json["confusion"] = Json::array();
  for (const models::ClassMetrics& row : evaluation.classes) {
    json["classes"].push_back({{"label", row.label},
                               {"examples", row.examples},
                               {"predicted", row.predicted},
                               {"correct", row.correct},
                               {"precision", row.precision},
                               {"recall", row.recall},
                               {"f1", row.f1}});
  }
  for (const models::Confusion& cell : evaluation.confusion) {
    json["confusion"].push_back({{"actual", evaluation.classes[cell.actual].label},
                                 {"predicted", evaluation.classes[cell.predicted].label},
                                 {"count", cell.count}});
  }
  json["unseen_labels"] = evaluation.unseen_labels;
  return json;
}

Json prediction_json(const models::TextClassifier& classifier,
                     const models::Prediction& prediction) {
  Json json{{"label", prediction.label}, {"probability", prediction.probability}};
  if (!classifier.is_multi_label()) return json;
  json["labels"] = Json::array();
  for (const Index label : prediction.top(std::ssize(prediction.chosen)))
    json["labels"].push_back(classifier.labels()[label]);
  return json;
}

Json explanation_json(std::string_view text, const models::TextClassifier& classifier,
                      const models::Explanation& explanation) {
  const auto spelling = [&](Index begin, Index end) {
    return Json{{"text", text.substr(begin, end - begin)}, {"begin", begin}, {"end", end}};
  };
  Json tokens = Json::array(), heads = Json::array(), sentences = Json::array();
  for (const models::ExplainedToken& token : explanation.tokens) {
    tokens.push_back(spelling(token.begin, token.end));
    tokens.back()["known"] = token.known;
    tokens.back()["attention"] = explanation.heads.empty() ? Json() : Json(token.attention);
    tokens.back()["saliency"] = token.saliency;
  }
  for (const models::AttentionHead& head : explanation.heads)
    heads.push_back({{"name", head.name}, {"weights", head.weights}});
  for (const auto& [first, end, attention] : explanation.sentences) {
    sentences.push_back(spelling(explanation.tokens[first].begin, explanation.tokens[end - 1].end));
    sentences.back()["attention"] = attention;
  }
  Json ngrams = Json::array();
  for (const auto& [first, end, weight] : explanation.ngrams) {
    ngrams.push_back(spelling(explanation.tokens[first].begin, explanation.tokens[end - 1].end));
    ngrams.back()["weight"] = weight;
  }
  Json json = prediction_json(classifier, explanation.prediction);
  json.update({{"input", text},
               {"tokens_cut", explanation.prediction.tokens_cut},
               {"tokens", tokens},
               {"heads", heads},
               {"sentences", sentences},
               {"ngrams", ngrams}});
  return json;
}

}  // namespace heed::cli
