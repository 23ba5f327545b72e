// A published model's tokeniser, as the transformers library would load it.
#pragma once

#include <heed/datasets/model_hub.h>
#include <heed/datasets/vocabulary.h>

namespace heed::datasets {

struct PublishedTokenizer {
  Vocabulary vocabulary;
  /// The most tokens of a text, with those of the template. 0 is no limit.
  Index max_length = 0;
  /// What is left of a longer text.
  Keep keep = Keep::start;
};

struct PublishedTokenizerOptions {
  /// Lower-cases a text first, as `do_lower_case` of a sentence-transformers model does.
  bool lower_case = false;
};

/// From tokenizer.json, or else from vocab.txt or from vocab.json and merges.txt, with
/// tokenizer_config.json, special_tokens_map.json, added_tokens.json and config.json. Whatever
/// would give other ids in transformers than in heed is an error that names the field.
PublishedTokenizer read_tokenizer(ModelFiles& files, const PublishedTokenizerOptions& options = {});

/// Writes tokenizer.json and tokenizer_config.json, from which transformers gets the same ids.
void write_tokenizer(const PublishedTokenizer& tokenizer, const std::filesystem::path& folder);

}  // namespace heed::datasets
