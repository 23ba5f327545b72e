// Counting a classifier's answers against the labels.
#include <algorithm>
#include <cmath>

#include "models/src/classify/classes.h"
#include "models/src/pipeline/overlap.h"

namespace heed::models {
namespace {

double share(Index part, Index whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

double surprise(double probability) {
  return -std::log(std::max(probability, std::numeric_limits<double>::min()));
}

// All that the counts need to know of one prediction.
struct Outcome {
  std::vector<Index> chosen;
  double loss = 0;
  Index loss_terms = 0;
  double confidence = 0;  // How sure the answer is, should it be wrong.

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Outcome, chosen, loss, loss_terms, confidence)
};

Outcome on_one_label(Index actual, const Prediction& prediction) {
  const bool is_known = actual < std::ssize(prediction.probabilities);
  return {prediction.chosen, is_known ? surprise(prediction.probabilities[actual]) : 0,
          is_known ? 1 : 0, prediction.probability};
}

Outcome on_each_label(const std::vector<Index>& actual, const Prediction& prediction) {
  Outcome outcome{prediction.chosen, 0, std::ssize(prediction.probabilities)};
  for (Index label = 0; label < outcome.loss_terms; ++label) {
    const double yes = prediction.probabilities[label];
    const double of_truth = std::ranges::binary_search(actual, label) ? yes : 1 - yes;
    outcome.loss += surprise(of_truth);
    outcome.confidence = std::max(outcome.confidence, 1 - of_truth);
  }
  return outcome;
}

class Tally {
 public:
  Tally(const std::vector<std::string>& labels, bool multi_label, Index most_mistakes)
      : multi_label_(multi_label), most_mistakes_(most_mistakes) {
    for (const std::string& label : labels) result_.classes.push_back({.label = label});
  }

  // `actual` is in rising order.
  void add(Index example, const std::vector<Index>& actual, const Outcome& outcome) {
    ++result_.examples;
    for (const Index label : actual) ++result_.classes[label].examples;
    for (const Index label : outcome.chosen) {
      ++result_.classes[label].predicted;
      if (std::binary_search(actual.begin(), actual.end(), label)) ++result_.classes[label].correct;
    }
    if (!multi_label_) ++cells_[{actual[0], outcome.chosen[0]}];
    result_.loss += outcome.loss;
    loss_terms_ += outcome.loss_terms;
    if (actual == outcome.chosen) {
      ++right_;
    } else {
      keep_if_confident({example, actual, outcome.chosen, outcome.confidence});
    }
  }

  Evaluation finish() && {
    Index present = 0, correct = 0, mentions = 0;
    for (ClassMetrics& row : result_.classes) {
      row.precision = share(row.correct, row.predicted);
      row.recall = share(row.correct, row.examples);
      row.f1 = share(2 * row.correct, row.predicted + row.examples);
      if (row.predicted + row.examples > 0) ++present;
      result_.macro_f1 += row.f1;
      correct += row.correct;
      mentions += row.predicted + row.examples;
    }
    result_.macro_f1 /= static_cast<double>(std::max<Index>(1, present));
    result_.micro_f1 = share(2 * correct, mentions);
    result_.accuracy = share(right_, result_.examples);
    result_.loss /= static_cast<double>(std::max<Index>(1, loss_terms_));
    for (const auto& [cell, count] : cells_)
      result_.confusion.push_back({cell.first, cell.second, count});
    return std::move(result_);
  }

 private:
  void keep_if_confident(Mistake mistake) {
    std::vector<Mistake>& kept = result_.mistakes;
    const auto place = std::partition_point(kept.begin(), kept.end(), [&](const Mistake& other) {
      return other.confidence >= mistake.confidence;
    });
    kept.insert(place, std::move(mistake));
    if (std::ssize(kept) > most_mistakes_) kept.pop_back();
  }

  bool multi_label_;
  Index most_mistakes_;
  Evaluation result_;
  std::map<std::pair<Index, Index>, Index> cells_;
  Index right_ = 0;
  Index loss_terms_ = 0;
};

}  // namespace

double Evaluation::majority_share() const {
  Index most = 0;
  for (const ClassMetrics& row : classes) most = std::max(most, row.examples);
  return share(most, examples);
}

TestScores<Evaluation> evaluate_classifier(const TextModel& model,
                                           const datasets::TextDataset& data,
                                           const EvaluationOptions& options,
                                           const datasets::RowRecord* record) {
  const Classes& classes = Classes::of(*model.head);
  std::vector<std::string> labels = classes.labels;
  const std::vector<Index> positions = match_labels(data, labels);
  if (data.has_values()) throw Error("evaluate: the data has values, but the model gives classes");
  if (data.is_multi_label() && !classes.multi_label) {
    throw Error("evaluate: the data has sets of labels, but the model gives one label a text");
  }

  const auto actual = [&](Index example) {
    auto known = mapped(data.labels_of(example), [&](Index label) { return positions[label]; });
    std::sort(known.begin(), known.end());
    return known;
  };
  const auto outcomes = model.score_all<Outcome>(data, options, [&](const ScoredTexts& scored) {
    std::vector<Outcome> made;
    for (const Prediction& answer : classes.predictions(scored.outputs)) {
      const std::vector<Index> truth = actual(scored.first + std::ssize(made));
      made.push_back(classes.multi_label ? on_each_label(truth, answer)
                                         : on_one_label(truth[0], answer));
    }
    return made;
  });
  return scores_with_overlap(data, record, [&](const std::vector<Index>& examples) {
    Tally tally(labels, classes.multi_label, options.mistakes);
    for (const Index example : examples) tally.add(example, actual(example), outcomes[example]);
    Evaluation evaluation = std::move(tally).finish();
    evaluation.unseen_labels.assign(labels.begin() + classes.outputs(), labels.end());
    return evaluation;
  });
}

}  // namespace heed::models
