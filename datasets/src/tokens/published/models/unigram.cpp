// Unigram (Kudo 2018): the pieces with the highest sum of scores, by the Viterbi algorithm.
#include <heed/core/error.h>

#include <bit>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/published/models/piece_model.h"

namespace heed::datasets::detail {
namespace {

class UnigramSplitter {
 public:
  UnigramSplitter(PieceTrie pieces, std::span<const std::string> spellings,
                  std::span<const double> scores, const PieceModelOptions& options)
      : pieces_(std::move(pieces)),
        bytes_(pieces_, options.byte_fallback),
        scores_(scores.begin(), scores.end()),
        unknown_(options.unknown) {
    // An unknown character counts as one more piece, with SentencePiece's penalty.
    scores_.push_back(*std::min_element(scores.begin(), scores.end()) - 10);
    for (const std::string& spelling : spellings) {
      sizes_.push_back(static_cast<std::int32_t>(spelling.size()));
      longest_ = std::max(longest_, spelling.size());
    }
  }

  void operator()(std::string_view word, IdVisitor visit) const {
    const std::vector<std::int32_t> path = best_path(word);
    for (Index begin = 0, end = 0; begin < std::ssize(word); begin = end) {
      if (path[begin] != gap()) {
        end += sizes_[path[begin]];
        visit(path[begin], begin, end);
        continue;
      }
      while (end < std::ssize(word) && path[end] == gap()) end += utf8_size(word[end]);
      const std::string_view run = word.substr(begin, end - begin);
      if (bytes_.covers(run)) {
        for (Index at = begin; at < end; ++at) visit(bytes_.id(word[at]), at, at + 1);
      } else if (unknown_ != PieceTrie::none) {
        visit(unknown_, begin, end);
      } else {
        throw Error("tokenizer: it has no piece for {}, and no unknown token", excerpt(run));
      }
    }
  }

 private:
  std::int32_t gap() const { return static_cast<std::int32_t>(sizes_.size()); }

  // At each byte where a piece of the best path begins, its id.
  std::vector<std::int32_t> best_path(std::string_view word) const {
    const Index size = std::ssize(word);
    // The last piece of the best path to each byte. Totals are needed only a piece's length ahead.
    std::vector<std::int32_t> path(size + 1, PieceTrie::none);
    std::vector<double> totals(std::bit_ceil(std::min(longest_, word.size()) + 1));
    const std::size_t mask = totals.size() - 1;
    for (Index begin = 0; begin < size; begin += utf8_size(word[begin])) {
      const Index character = utf8_size(word[begin]);
      bool is_known = false;
      const auto extend = [&](std::int32_t id, Index its_size) {
        const Index end = begin + its_size;
        const double total = totals[begin & mask] + scores_[id];
        if (path[end] == PieceTrie::none || total > totals[end & mask]) {
          totals[end & mask] = total;
          path[end] = id;
        }
        is_known |= its_size == character;
      };
      pieces_.for_each_prefix(word.substr(begin), PieceTrie::root, extend);
      if (!is_known) extend(gap(), character);
    }
    // Walking back moves each id from its piece's end to its beginning.
    std::int32_t id = path[size];
    for (Index at = size; at > 0;) {
      at = id == gap() ? character_start(word, at - 1) : at - sizes_[id];
      std::swap(id, path[at]);
    }
    return path;
  }

  PieceTrie pieces_;
  ByteFallback bytes_;
  std::vector<double> scores_;
  std::vector<std::int32_t> sizes_;
  std::size_t longest_ = 4;
  std::int32_t unknown_;
};

}  // namespace

PieceModel unigram_piece_model(PieceTrie pieces, std::span<const std::string> spellings,
                               std::span<const double> scores, const PieceModelOptions& options) {
  return UnigramSplitter(std::move(pieces), spellings, scores, options);
}

}  // namespace heed::datasets::detail
