// tokenizer.json, the file of the tokenizers library.
#pragma once

#include <heed/datasets/published_tokenizer.h>

#include <map>

#include "core/internal/published_json.h"

namespace heed::datasets::detail {

struct WordPieceFile {
  std::vector<std::string> pieces = {};
  WordPieceOptions options = {};
  Index max_length = 0;
  Keep keep = Keep::start;
};

// By their ids.
using AddedTokens = std::map<Index, AddedToken>;

AddedToken read_added_token(const heed::detail::PublishedJson& entry);
AddedTokens read_added_tokens(const heed::detail::PublishedJson& file);

// The model, normaliser, pre-tokeniser and side of truncation. Unknown ones are refused by name.
WordPieceFile read_tokenizer_stages(const heed::detail::PublishedJson& file);

// The tokens that the post-processor puts round a text.
void read_template(const heed::detail::PublishedJson& file, WordPieceFile& tokenizer,
                   const AddedTokens& added);

}  // namespace heed::datasets::detail
