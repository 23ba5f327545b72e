// BERT's tokeniser (Devlin et al. 2019).
#pragma once

#include <heed/datasets/vocabulary.h>

#include "datasets/src/token_map.h"
#include "datasets/src/token_scan.h"

namespace heed::datasets::detail {

inline constexpr const char* unknown_piece = "[UNK]";

// Splits at spaces and round punctuation, and then each word into the longest of `pieces` that fit.
void scan_word_pieces(std::string_view text, const WordPieceOptions& options,
                      const TokenMap& pieces, TokenVisitor visit);

}  // namespace heed::datasets::detail
