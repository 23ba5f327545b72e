// A tokeniser's model, which splits one word into pieces, as the tokenizers library does.
#pragma once

#include <fmt/format.h>

#include <array>
#include <functional>
#include <span>

#include "datasets/src/tokens/published/passage.h"
#include "datasets/src/tokens/published/piece_trie.h"

namespace heed::datasets::detail {

// An id, and its bytes [begin, end).
using IdVisitor = kernels::FunctionRef<void(Index id, Index begin, Index end)>;
using PieceModel = std::function<void(std::string_view word, IdVisitor)>;

// Two neighbours, and the piece that they become.
struct PieceMerge {
  std::int32_t left, right, merged;
};

struct PieceModelOptions {
  std::int32_t unknown = PieceTrie::none;
  std::string prefix = {};  // Of a piece that continues a word.
  std::string suffix = {};  // Of a piece that ends a word.
  Index longest_word = 100;
  bool fuse_unknown = false;   // A run of unknown characters is one token.
  bool byte_fallback = false;  // An unknown character becomes its bytes, such as <0xE2>.
  bool ignore_merges = false;  // A word that is a piece stays whole.
};

// In each, `pieces` are those that a text may get.
PieceModel word_piece_model(PieceTrie pieces, const PieceModelOptions& options);
// The first merge is applied first.
PieceModel bpe_piece_model(PieceTrie pieces, std::vector<PieceMerge> merges,
                           const PieceModelOptions& options);
// `spellings` and `scores`, which are log probabilities, go by id.
PieceModel unigram_piece_model(PieceTrie pieces, std::span<const std::string> spellings,
                               std::span<const double> scores, const PieceModelOptions& options);

class ByteFallback {
 public:
  ByteFallback(const PieceTrie& pieces, bool is_on) {
    for (int byte = 0; byte < 256; ++byte)
      ids_[byte] = is_on ? pieces.find(fmt::format("<0x{:02X}>", byte)) : PieceTrie::none;
  }

  std::int32_t id(char byte) const { return ids_[static_cast<unsigned char>(byte)]; }
  bool covers(std::string_view text) const {
    return std::ranges::none_of(text, [&](char byte) { return id(byte) == PieceTrie::none; });
  }

 private:
  std::array<std::int32_t, 256> ids_{};
};

}  // namespace heed::datasets::detail
