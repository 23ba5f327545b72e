// A classifier's answer for one text, and its reasons.
#pragma once

#include <heed/core/dtype.h>

#include <string>
#include <vector>

namespace heed::models {

struct Prediction {
  /// The likeliest.
  std::string label;
  double probability = 0;
  /// Of every class, in the order of `labels()`.
  std::vector<double> probabilities;
  /// The answer, as positions in `labels()`: the likeliest class or, from a multi-label model,
  /// every class above its threshold.
  std::vector<Index> chosen;
  /// Tokens that were not read, because the text is longer than `max_length`.
  Index tokens_cut = 0;
  /// Without one, as in another script, the answer is a guess.
  bool has_known_token = true;

  /// The positions of the `k` likeliest classes, the likeliest first.
  std::vector<Index> top(Index k) const;
};

struct ExplainedToken {
  /// Its bytes in the text that was given.
  Index begin = 0;
  Index end = 0;
  /// Whether the vocabulary has it.
  bool known = false;
  /// The mean of all heads' weights; 0 from a model without attention.
  double attention = 0;
  /// How far the predicted label's log-odds, or a predicted value, fall when the token's word is
  /// deleted. Above 0, the word speaks for that label. In a very long text, words that matter
  /// little are deleted in runs, and share the run's effect.
  double saliency = 0;
  /// Whether it is in the second text of a pair, where `begin` and `end` then count from.
  bool in_pair = false;
};

struct ExplainedSentence {
  /// Positions in `Explanation::tokens`: [first_token, end_token).
  Index first_token = 0;
  Index end_token = 0;
  double attention = 0;
};

/// An n-gram that the model has a weight for. It counts once, at its first place in the text.
struct ExplainedNgram {
  /// Positions in `Explanation::tokens`: [first_token, end_token).
  Index first_token = 0;
  Index end_token = 0;
  /// What it adds to the predicted label's log-odds; with over two classes, to first order.
  double weight = 0;
};

/// One head, hop or branch. For self-attention, a token's weight is the mean that it receives.
struct AttentionHead {
  std::string name;
  /// One for each token, adding up to 1. Tokens that were pooled into one place share its weight.
  std::vector<double> weights;
};

/// The parts of a text that led to a model's answer.
struct Attribution {
  /// Those that the model read.
  std::vector<ExplainedToken> tokens;
  /// Empty for a model without attention.
  std::vector<AttentionHead> heads;
  /// Empty unless the model attends to sentences.
  std::vector<ExplainedSentence> sentences;
  /// The strongest first, whether for or against. Empty for a model without n-grams.
  std::vector<ExplainedNgram> ngrams;
};

/// A classifier's answer, and its reasons.
struct Explanation : Attribution {
  Prediction prediction;
};

}  // namespace heed::models
