// Tagged sentences from your own files.
#pragma once

#include <heed/datasets/tagged_dataset.h>

#include <filesystem>

namespace heed::datasets {

struct TaggedReadOptions {
  /// Of the tokens or the text: a name, or a number from 1. Left empty, it is found from the file.
  std::string text_column = {};
  std::string label_column = {};  ///< The same, of the tags or the spans.
  std::string encoding = {};      ///< As in `TextReadOptions`.
  /// Takes numbers without names for plain tags, labels that differ only in case for two, and spans
  /// however many of them divide words.
  bool exact_labels = false;
};

/// Reads CoNLL, CoNLL-U, a table with a row for each token, or JSON with tokens and tags or with a
/// text and its character spans; also compressed or inside an archive. Files or folders named
/// train, dev and test give those splits; anything else is all in `train`.
///
/// Tags stay as they are written, but numbers get their names from a labels.txt or a label.json
/// beside the data. Character spans become IOB2 tags of the text's `split_words`.
///
///     const TaggedSplits data = read_tagged("conll2003");
TaggedSplits read_tagged(const std::filesystem::path& path, const TaggedReadOptions& options = {});

}  // namespace heed::datasets
