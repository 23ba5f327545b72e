// WordPiece (Devlin et al. 2019): the longest pieces that fit, from the left.
#include "datasets/src/tokens/published/models/piece_model.h"

namespace heed::datasets::detail {

PieceModel word_piece_model(PieceTrie pieces, const PieceModelOptions& options) {
  const std::int32_t continuing = pieces.walk(options.prefix);
  return [pieces = std::move(pieces), continuing, options](std::string_view word, IdVisitor visit) {
    const Index size = std::ssize(word);
    const auto is_lead = [](char byte) { return (byte & 0xC0) != 0x80; };
    if (size > options.longest_word && std::ranges::count_if(word, is_lead) > options.longest_word)
      return visit(options.unknown, 0, size);

    const auto [first_id, first_size] = pieces.longest_prefix(word);
    std::vector<std::pair<std::int32_t, Index>> rest;  // Each id and size.
    for (Index done = first_size; done < size; done += rest.back().second) {
      rest.push_back(pieces.longest_prefix(word.substr(done), continuing));
      // If no piece fits, the whole word is unknown.
      if (first_size == 0 || rest.back().second == 0) return visit(options.unknown, 0, size);
    }
    visit(first_id, 0, first_size);
    Index done = first_size;
    for (const auto& [id, its_size] : rest) {
      visit(id, done, done + its_size);
      done += its_size;
    }
  };
}

}  // namespace heed::datasets::detail
