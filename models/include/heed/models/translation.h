// What a Translator answers, and how well.
#pragma once

#include <heed/optim/fit.h>

#include <optional>
#include <string>
#include <vector>

namespace heed::models {

/// See SearchOptions.
struct DecodeOptions {
  /// By default, the model's settings of these names.
  std::optional<Index> beam = {};
  std::optional<double> length_penalty = {};
  /// The candidates to return. The beam widens to hold them. With a temperature, so many are drawn.
  Index n_best = 1;
  double temperature = 0;
  Index top_k = 0;
  std::uint64_t seed = 0;
  /// Of the first source among all that are given with this seed, so that each draws anew.
  Index first_source = 0;
  /// Every output starts with this text.
  std::string prefix = {};
};

struct Candidate {
  std::string text;
  double log_probability = 0;
  double score = 0;
  /// False if `max_output_length` cut it off.
  bool ended = true;
};

struct Translation {
  /// The best candidate's.
  std::string text;
  /// The best first, and all different unless they were drawn.
  std::vector<Candidate> candidates;
  /// Tokens or frames that were not read, because the source is longer than `max_length`.
  Index tokens_cut = 0;
};

struct SourceLosses {
  /// Characters or words that no training source had. The output may have a copy of them.
  std::vector<std::string> unknown;
  /// Numbers and names that the output lacks, although the training pairs copy their like.
  std::vector<std::string> missing;
};

struct Alignment {
  Translation translation;
  /// The tokens read, and the end token. Empty for speech.
  std::vector<std::string> source_tokens;
  /// For speech: [frames, bands], as the model heard them.
  Tensor spectrogram;
  /// The tokens written, and any end token.
  std::vector<std::string> output_tokens;
  /// [output tokens, source tokens or frames]. Those that the encoder joined share their weight.
  Tensor weights;
};

struct TranslationEvaluation {
  Index examples = 0;
  /// The share of outputs that equal their target or one of its alternatives.
  double accuracy = 0;
  /// From 0 to 100, with the tokeniser that `bleu_tokenizer_for` gives for the targets.
  double bleu = 0;
  /// Word and character error rates.
  double wer = 0;
  double cer = 0;
  /// The cross-entropy of a target token, given those before it.
  double loss = 0;
  /// Sources that are longer than `max_length`.
  Index sources_cut = 0;
  /// One for each example.
  std::vector<std::string> outputs;

  optim::Metrics metrics() const {
    return {{"accuracy", accuracy}, {"bleu", bleu}, {"cer", cer}, {"loss", loss}, {"wer", wer}};
  }
};

struct TranslationEvaluationOptions {
  DecodeOptions decoding = {};
  std::function<void(Index done, Index total)> on_progress = {};
  /// As in EvaluationOptions.
  bool across_ranks = false;
};

}  // namespace heed::models
