// How well a classifier does on labelled texts.
#pragma once

#include <heed/optim/fit.h>

#include <string>
#include <vector>

namespace heed::models {

/// A share of nothing is 0.
struct ClassMetrics {
  std::string label;
  Index examples = 0;   ///< Those that have this label,
  Index predicted = 0;  ///< those that were given it,
  Index correct = 0;    ///< and those that are both.
  double precision = 0;
  double recall = 0;
  double f1 = 0;
};

/// A cell of the confusion matrix. Classes are positions in `Evaluation::classes`, here and below.
struct Confusion {
  Index actual = 0;
  Index predicted = 0;
  Index count = 0;
};

struct Mistake {
  Index example = 0;
  std::vector<Index> actual;
  std::vector<Index> predicted;
  /// The probability of the wrong answer; with several labels, of the surest wrong yes or no.
  double confidence = 0;
};

/// The examples whose likeliest label has a probability in some range.
struct ConfidenceBin {
  double least = 0;  ///< The lower end of the range.
  Index examples = 0;
  double confidence = 0;  ///< The mean of that probability.
  double accuracy = 0;    ///< The share of them that have that label.
};

/// A classifier's scores on some labelled texts.
struct Evaluation {
  Index examples = 0;
  /// With several labels a text, the share whose whole set is right.
  double accuracy = 0;
  /// Labels in the data that the model was not trained on. Their examples count as wrong.
  std::vector<std::string> unseen_labels;
  /// The cross-entropy, over the labels that the model knows.
  double loss = 0;
  /// The mean F1 of the classes that occur or are predicted.
  double macro_f1 = 0;
  /// The F1 of all classes' counts together.
  double micro_f1 = 0;
  /// The model's labels, and then the unseen ones.
  std::vector<ClassMetrics> classes;
  /// The cells that are not 0, row by row. Empty with several labels a text.
  std::vector<Confusion> confusion;
  /// The most confident first.
  std::vector<Mistake> mistakes;
  /// The same for the labels that examples lack, the likeliest first. That a model misses one of
  /// several labels is no sign that the label is wrong.
  std::vector<Mistake> disputed;
  /// For a reliability diagram: those of 15 ranges of equal width that have examples.
  std::vector<ConfidenceBin> reliability;
  /// The expected calibration error: their mean gap between confidence and accuracy.
  double calibration_error = 0;
  /// For abstaining: the examples at or above each of some probabilities, from 0 up.
  std::vector<ConfidenceBin> coverage;

  /// The share of the examples that have the commonest label: with one label a text, the accuracy
  /// of always answering that.
  double majority_share() const;

  /// "accuracy", "loss", "macro_f1" and "micro_f1".
  optim::Metrics metrics() const {
    return {{"accuracy", accuracy}, {"loss", loss}, {"macro_f1", macro_f1}, {"micro_f1", micro_f1}};
  }
};

struct EvaluationOptions {
  std::function<void(Index done, Index total)> on_progress = {};
  /// The most mistakes to list.
  Index mistakes = 20;
  /// Under `mpirun`, every rank makes this call, scores a share, and gets the whole result.
  bool across_ranks = false;
};

}  // namespace heed::models
