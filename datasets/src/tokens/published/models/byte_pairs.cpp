// Byte-pair encoding (Sennrich et al. 2016): merges neighbours, lowest rank and leftmost first.
#include <bit>
#include <utility>

#include "datasets/src/tokens/published/models/piece_model.h"

namespace heed::datasets::detail {
namespace {

// A hash table, with linear probing, from two pieces to the rank of their merge.
class MergeRanks {
 public:
  static constexpr std::int32_t none = PieceTrie::none;

  explicit MergeRanks(std::vector<PieceMerge> merges)
      : merges_(std::move(merges)), slots_(std::bit_ceil(4 * merges_.size() + 1), none) {
    for (std::int32_t rank = 0; rank < std::ssize(merges_); ++rank)
      slots_[slot(merges_[rank].left, merges_[rank].right)] = rank;
  }

  std::int32_t rank(std::int32_t left, std::int32_t right) const {
    return slots_[slot(left, right)];
  }
  std::int32_t merged(std::int32_t rank) const { return merges_[rank].merged; }

 private:
  std::size_t slot(std::int32_t left, std::int32_t right) const {
    const std::uint64_t key = static_cast<std::uint64_t>(left) << 24 ^ right;
    for (std::size_t at = key * 0x9E3779B97F4A7C15 >> 36;; ++at) {
      at &= slots_.size() - 1;
      const std::int32_t found = slots_[at];
      if (found == none || (merges_[found].left == left && merges_[found].right == right))
        return at;
    }
  }

  std::vector<PieceMerge> merges_;
  std::vector<std::int32_t> slots_;
};

// Merges a word of any length in linear time and constant memory, a window at a time.
//
// A list of pieces is a word's encoding exactly if each two neighbours are the encoding of their
// own symbols. So a window may start at an earlier piece, and is right if it gives that piece
// again.
class WordMerger {
 public:
  WordMerger(const MergeRanks& ranks, IdVisitor visit, Index size) : ranks_(ranks), visit_(visit) {
    for (auto* list : {&symbols_, &pieces_}) list->reserve(std::min(size, window));
  }

  // A character or a byte, at the bytes [begin, end) of the word.
  void add(std::int32_t id, Index begin, Index end) {
    if (std::ssize(symbols_) == symbols_before(std::ssize(pieces_)) + window) {
      merge_new_symbols();
      if (std::ssize(pieces_) > 2 * lookback) emit(std::ssize(pieces_) - lookback);
    }
    symbols_.push_back({id, begin, end});
  }
  void finish() {
    if (symbols_.empty()) return;
    merge_new_symbols();
    emit(std::ssize(pieces_));
  }

 private:
  static constexpr Index window = 256;
  // Older pieces are final. To change one would take a chain of this many merges of falling rank.
  static constexpr Index lookback = 4096;

  struct Span {
    std::int32_t id;
    Index begin, end;
  };
  struct Link {
    std::int32_t id, previous, next;
    std::int32_t rank;  // Of the merge with the next.
  };

  Index symbols_before(Index piece) const { return piece == 0 ? 0 : pieces_[piece - 1].end; }

  void merge_new_symbols() {
    Index kept = 0;
    for (Index back = 4;; back *= 2) {
      kept = std::max<Index>(std::ssize(pieces_) - back, 0);
      merge_from(symbols_before(kept));
      if (kept == 0 || symbols_before(kept) + links_[0].next == pieces_[kept].end) break;
    }
    const Index first = symbols_before(kept);
    pieces_.resize(kept);
    for (Index at = 0; at < std::ssize(links_); at = links_[at].next)
      pieces_.push_back({links_[at].id, first + at, first + links_[at].next});
  }

  // Leaves the pieces of the symbols from `first` on in `links_`.
  void merge_from(Index first) {
    const auto count = static_cast<std::int32_t>(std::ssize(symbols_) - first);
    links_.resize(count);
    heap_.reserve(count);
    for (std::int32_t at = 0; at < count; ++at)
      links_[at] = {symbols_[first + at].id, at - 1, at + 1, MergeRanks::none};
    for (std::int32_t at = 0; at < count; ++at) propose(at);
    while (!heap_.empty()) {
      std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
      const auto rank = static_cast<std::int32_t>(heap_.back() >> 32);
      const auto at = static_cast<std::int32_t>(heap_.back());
      heap_.pop_back();
      Link& left = links_[at];
      if (left.rank != rank) continue;  // One of the two has been merged since.
      links_[left.next].rank = MergeRanks::none;
      left.id = ranks_.merged(rank);
      left.next = links_[left.next].next;
      if (left.next < count) links_[left.next].previous = at;
      if (left.previous >= 0) propose(left.previous);
      propose(at);
    }
  }

  void propose(std::int32_t at) {
    Link& left = links_[at];
    const bool is_last = left.next == std::ssize(links_);
    left.rank = is_last ? MergeRanks::none : ranks_.rank(left.id, links_[left.next].id);
    if (left.rank == MergeRanks::none) return;
    heap_.push_back(static_cast<std::uint64_t>(left.rank) << 32 | at);
    std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  }

  // Hands on the first `count` pieces, and forgets them.
  void emit(Index count) {
    for (const Span& piece : std::span(pieces_).first(count))
      visit_(piece.id, symbols_[piece.begin].begin, symbols_[piece.end - 1].end);
    const Index done = symbols_before(count);
    symbols_.erase(symbols_.begin(), symbols_.begin() + done);
    pieces_.erase(pieces_.begin(), pieces_.begin() + count);
    for (Span& piece : pieces_) piece = {piece.id, piece.begin - done, piece.end - done};
  }

  const MergeRanks& ranks_;
  IdVisitor visit_;
  std::vector<Span> symbols_;  // Spans of bytes.
  std::vector<Span> pieces_;   // Spans of symbols.
  std::vector<Link> links_;
  std::vector<std::uint64_t> heap_;  // A rank, and then a position.
};

class BytePairSplitter {
 public:
  BytePairSplitter(PieceTrie pieces, std::vector<PieceMerge> merges, PieceModelOptions options)
      : pieces_(std::move(pieces)),
        ranks_(std::move(merges)),
        options_(std::move(options)),
        bytes_(pieces_, options_.byte_fallback),
        continuing_(pieces_.walk(options_.prefix)) {}

  // Without an unknown token, a character that has no piece is left out.
  void operator()(std::string_view word, IdVisitor visit) const {
    const Index size = std::ssize(word);
    const std::int32_t whole = options_.ignore_merges ? pieces_.find(word) : PieceTrie::none;
    if (whole != PieceTrie::none) return visit(whole, 0, size);

    WordMerger merger(ranks_, visit, size);
    Index known = 0;  // Unknown characters lie between this and `begin`.
    const auto add_unknown = [&](Index end) {
      if (known < end && options_.unknown != PieceTrie::none)
        merger.add(options_.unknown, known, end);
      known = end;
    };
    for (Index begin = 0, end = 0; begin < size; begin = end) {
      end += utf8_size(word[begin]);
      const std::string_view character = word.substr(begin, end - begin);
      std::int32_t node = pieces_.walk(character, begin == 0 ? PieceTrie::root : continuing_);
      if (end == size) node = pieces_.walk(options_.suffix, node);
      const std::int32_t id = pieces_.id_at(node);
      if (id == PieceTrie::none && !bytes_.covers(character)) {
        if (!options_.fuse_unknown) add_unknown(end);
        continue;
      }
      add_unknown(begin);
      if (id != PieceTrie::none) {
        merger.add(id, begin, end);
      } else {
        for (Index at = begin; at < end; ++at) merger.add(bytes_.id(word[at]), at, at + 1);
      }
      known = end;
    }
    add_unknown(size);
    merger.finish();
  }

 private:
  PieceTrie pieces_;
  MergeRanks ranks_;
  PieceModelOptions options_;
  ByteFallback bytes_;
  std::int32_t continuing_;
};

}  // namespace

PieceModel bpe_piece_model(PieceTrie pieces, std::vector<PieceMerge> merges,
                           const PieceModelOptions& options) {
  return BytePairSplitter(std::move(pieces), std::move(merges), options);
}

}  // namespace heed::datasets::detail
