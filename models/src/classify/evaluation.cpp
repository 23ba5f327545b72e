// Counting a classifier's answers against the labels.
#include <heed/autograd/shaping.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "models/src/classify/classes.h"
#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/statistics.h"
#include "models/src/text/pairs.h"

namespace heed::models {
namespace {

constexpr Index reliability_bins = 15;
constexpr std::array coverage_steps{0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};
constexpr double confidence_of_a_suspect = 0.8;
constexpr Index logits_at_once = 1 << 20;

double surprise(double probability) {
  return -std::log(std::max(probability, std::numeric_limits<double>::min()));
}

// All that the counts need to know of one prediction.
struct Outcome {
  std::vector<Index> chosen;
  double loss = 0;
  Index loss_terms = 0;
  double confidence = 0;  // How sure the answer is, should it be wrong.
  double top_probability = 0;
  bool has_top_label = false;
  double dispute = 0;  // The highest probability of a label that the example lacks.

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Outcome, chosen, loss, loss_terms, confidence, top_probability,
                                 has_top_label, dispute)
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

// `actual` is in rising order.
Outcome outcome_of(const Classes& classes, const std::vector<Index>& actual,
                   const Prediction& prediction) {
  Outcome outcome =
      classes.multi_label ? on_each_label(actual, prediction) : on_one_label(actual[0], prediction);
  outcome.top_probability = prediction.probability;
  const std::vector<double>& all = prediction.probabilities;
  outcome.has_top_label =
      std::ranges::binary_search(actual, std::ranges::max_element(all) - all.begin());
  for (const Index label : prediction.chosen) {
    if (!std::ranges::binary_search(actual, label))
      outcome.dispute = std::max(outcome.dispute, all[label]);
  }
  return outcome;
}

// The outcomes whose likeliest label has a probability in [least, end).
ConfidenceBin bin_of(const std::vector<std::pair<double, bool>>& tops, double least, double end) {
  ConfidenceBin bin{least};
  for (const auto& [probability, is_right] : tops) {
    if (probability < least || !(probability < end)) continue;
    ++bin.examples;
    bin.confidence += probability;
    bin.accuracy += is_right ? 1 : 0;
  }
  for (double* total : {&bin.confidence, &bin.accuracy})
    *total /= static_cast<double>(std::max<Index>(1, bin.examples));
  return bin;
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
    tops_.emplace_back(outcome.top_probability, outcome.has_top_label);
    result_.loss += outcome.loss;
    loss_terms_ += outcome.loss_terms;
    if (actual == outcome.chosen) {
      ++right_;
    } else {
      keep_if_confident(result_.mistakes, {example, actual, outcome.chosen, outcome.confidence});
      if (outcome.dispute > 0)
        keep_if_confident(result_.disputed, {example, actual, outcome.chosen, outcome.dispute});
    }
  }

  Evaluation finish() && {
    Index present = 0, correct = 0, mentions = 0;
    for (ClassMetrics& row : result_.classes) {
      fill_precision_recall_f1(row);
      if (row.predicted + row.examples > 0) ++present;
      result_.macro_f1 += row.f1;
      correct += row.correct;
      mentions += row.predicted + row.examples;
    }
    result_.macro_f1 /= static_cast<double>(std::max<Index>(1, present));
    result_.micro_f1 = share_of(2 * correct, mentions);
    result_.accuracy = share_of(right_, result_.examples);
    result_.loss /= static_cast<double>(std::max<Index>(1, loss_terms_));
    for (const auto& [cell, count] : cells_)
      result_.confusion.push_back({cell.first, cell.second, count});
    for (Index i = 0; i < reliability_bins; ++i) {
      const ConfidenceBin bin =
          bin_of(tops_, share_of(i, reliability_bins),
                 i + 1 < reliability_bins ? share_of(i + 1, reliability_bins) : 2);
      if (bin.examples > 0) result_.reliability.push_back(bin);
      result_.calibration_error +=
          share_of(bin.examples, result_.examples) * std::abs(bin.confidence - bin.accuracy);
    }
    for (const double least : coverage_steps) result_.coverage.push_back(bin_of(tops_, least, 2));
    return std::move(result_);
  }

 private:
  void keep_if_confident(std::vector<Mistake>& kept, Mistake mistake) const {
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
  std::vector<std::pair<double, bool>> tops_;
  Index right_ = 0;
  Index loss_terms_ = 0;
};

}  // namespace

double Evaluation::majority_share() const {
  Index most = 0;
  for (const ClassMetrics& row : classes) most = std::max(most, row.examples);
  return share_of(most, examples);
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
      made.push_back(outcome_of(classes, actual(scored.first + std::ssize(made)), answer));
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

Evaluation evaluate_logits(const Classes& classes, const Tensor& logits,
                           const datasets::TextDataset& examples, Index mistakes) {
  Tally tally(classes.labels, classes.multi_label, mistakes);
  Index row = 0;
  for (const Tensor& some : split(logits, 1 + logits_at_once / classes.outputs())) {
    for (const Prediction& answer : classes.predictions(classes.calibrated(some))) {
      const std::vector<Index> actual(examples.labels_of(row).begin(),
                                      examples.labels_of(row).end());
      tally.add(row++, actual, outcome_of(classes, actual, answer));
    }
  }
  return std::move(tally).finish();
}

std::vector<SuspectRow> probably_mislabelled(const Evaluation& scores,
                                             const datasets::TextDataset& data) {
  const auto names = [&](const std::vector<Index>& labels) {
    return detail::listed(mapped(labels, [&](Index label) { return scores.classes[label].label; }));
  };
  constexpr std::size_t letters_of_a_suspect_pair = 780;
  std::vector<SuspectRow> rows;
  for (const Mistake& mistake : scores.disputed) {
    if (mistake.confidence >= confidence_of_a_suspect)
      rows.push_back({data.has_pairs()
                          ? shown_input(data, mistake.example, letters_of_a_suspect_pair)
                          : data.texts[mistake.example],
                      names(mistake.actual), names(mistake.predicted), mistake.confidence});
  }
  return rows;
}

}  // namespace heed::models
