// BERT's tokeniser (Devlin et al. 2019), in the stages of the tokenizers library: added tokens, the
// normaliser, the pre-tokeniser, which finds words, and the model, which splits each into pieces.
#pragma once

#include <heed/datasets/vocabulary.h>

#include "datasets/src/tokens/published/added_tokens.h"
#include "datasets/src/tokens/token_table.h"

namespace heed::datasets::detail {

class WordPieces {
 public:
  // The first `piece_count` of `ids` are the pieces, and the rest added tokens. `ids` must outlive
  // this.
  WordPieces(const TokenMap& ids, Index piece_count, WordPieceOptions options);
  WordPieces(const WordPieces&) = delete;
  WordPieces& operator=(const WordPieces&) = delete;

  void scan(std::string_view text, TokenVisitor visit) const;

  Index piece_count() const { return piece_count_; }
  const WordPieceOptions& options() const { return options_; }

 private:
  void scan_words(const NormalizedText& text, Index first, Index last, TokenVisitor visit) const;
  void scan_word(const NormalizedText& text, Index first, Index last, TokenVisitor visit) const;
  // Null unless a text may have this piece.
  const std::string* piece_spelt(std::string_view spelling) const {
    const auto found = ids_.find(spelling);
    const bool is_piece = found != ids_.end() && found->second < piece_count_;
    return is_piece && spelling != options_.start && spelling != options_.end ? &found->first
                                                                              : nullptr;
  }

  const TokenMap& ids_;
  Index piece_count_;
  WordPieceOptions options_;
  AddedTokenFinder in_original_, in_normalized_;
};

}  // namespace heed::datasets::detail
