// A published model's tokeniser, as the transformers library would load it.
#pragma once

#include <heed/datasets/model_hub.h>
#include <heed/datasets/vocabulary.h>

namespace heed::datasets {

struct PublishedTokenizer {
  /// For `Vocabulary::of_word_pieces`.
  std::vector<std::string> pieces = {};
  WordPieceOptions options = {};
  /// The most tokens of a text, with the two round it. 0 is no limit.
  Index max_length = 0;
  /// What is left of a longer text.
  Keep keep = Keep::start;
};

/// From tokenizer.json or vocab.txt, with tokenizer_config.json, special_tokens_map.json,
/// added_tokens.json and the `tokenizer_class` of config.json. Whatever would give other ids in
/// transformers than in heed is an error that names the field.
PublishedTokenizer read_tokenizer(ModelFiles& files);

}  // namespace heed::datasets
