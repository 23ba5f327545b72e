// The fields of a vocabulary's file that hold a published tokeniser.
#pragma once

#include "datasets/src/tokens/published/tokenizer_json.h"

namespace heed::datasets::detail {

// The pieces are the file's "tokens".
inline constexpr const char* word_piece_unit = "word-pieces";
WordPieceOptions stored_word_piece_options(nlohmann::json& file);
void store_word_piece_options(const WordPieceOptions& options, nlohmann::json& file);

inline constexpr const char* published_unit = "published";
// Takes `json` over.
TokenizerFile stored_tokenizer(nlohmann::json& json);
void store_tokenizer(const TokenizerFile& file, nlohmann::json& json);

}  // namespace heed::datasets::detail
