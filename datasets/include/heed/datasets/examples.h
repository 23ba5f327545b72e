// Examples that a program holds in memory, in one form for every task.
#pragma once

#include <heed/datasets/corpus.h>
#include <heed/datasets/pair_dataset.h>
#include <heed/datasets/tagged_dataset.h>

namespace heed::datasets {

/// A labelled part of a text: its characters (code points) [begin, end).
struct LabelledSpan {
  Index begin = 0;
  Index end = 0;
  std::string label;
};

/// Each list is empty, or has an item for each example. A list that the task does not take is an
/// error.
///
///     const Examples reviews{.texts = {"Dull.", "Great!"}, .labels = {"neg", "pos"}};
///     const Examples names{.texts = {"Ada wrote"}, .spans = {{{0, 3, "PER"}}}};
struct Examples {
  /// UTF-8 texts, a translator's sources, or the paths of sound files.
  std::vector<std::string> texts = {};
  std::vector<std::string> pairs = {};  ///< The second text of each pair.
  /// For tagging, in place of `texts`.
  std::vector<std::vector<std::string>> tokens = {};

  /// Classes, exactly as they are written, or a translator's targets.
  std::vector<std::string> labels = {};
  /// Any number of classes for each text, or a tag for each of the `tokens`.
  std::vector<std::vector<std::string>> label_lists = {};
  /// For regression, or how alike the texts of a pair are.
  std::vector<double> values = {};
  std::vector<std::vector<LabelledSpan>> spans = {};  ///< For tagging `texts`.

  bool exact_labels = false;  ///< As in `TaggedReadOptions`.

  Index size() const { return static_cast<Index>(texts.empty() ? tokens.size() : texts.size()); }
  bool empty() const { return size() == 0; }
};

/// What each text comes with.
enum class TextTargets {
  classes,     ///< `labels` or `label_lists`.
  values,      ///< `values`.
  similarity,  ///< `pairs`, which all match unless they have `values`.
};

/// These four put all into `train`, cleaned as a file's rows are. The report counts those that gave
/// no example, such as blank texts. `name` is for messages, which count the examples from 1.
TextSplits as_texts(const Examples& examples, const std::string& name, TextTargets targets);
/// From `texts` and `labels`. With `speech`, it reads the sound files.
PairSplits as_pairs(const Examples& examples, const std::string& name, bool speech = false);
/// From `tokens` and `label_lists`, or from `texts` and `spans`.
TaggedSplits as_tagged(const Examples& examples, const std::string& name);
/// One text is running text, and several are documents. With `labels`, they are prompts and those
/// are their completions.
CorpusSplits as_corpus(const Examples& examples, const std::string& name);

}  // namespace heed::datasets
