// BERT's tokeniser has a short form, `WordPieceOptions`, in which vocabularies store it.
#pragma once

#include "datasets/src/tokens/published/tokenizer_json.h"

namespace heed::datasets::detail {

// All but the post-processor.
nlohmann::json word_piece_stages(const WordPieceOptions& options);
TokenizerFile word_piece_file(std::vector<std::string> pieces, const WordPieceOptions& options);
// Nothing unless the file is BERT's tokeniser.
std::optional<WordPieceOptions> as_word_piece_options(const TokenizerFile& file);

}  // namespace heed::datasets::detail
