// SentencePiece learns the pieces. Their order is all that it takes to apply them, so a saved codec
// is a plain list, which means the same with any version of that library or with none.
#include <heed/core/error.h>

#ifdef HEED_HAS_SUBWORDS
#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>
#endif

#include <algorithm>
#include <map>
#include <mutex>
#include <queue>
#include <tuple>
#include <unordered_set>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/codec_table.h"

namespace heed::datasets {
namespace detail {

#ifdef HEED_HAS_SUBWORDS

namespace {

constexpr std::string_view word_start_mark = "\u2581";
// SentencePiece aborts on a word of over 65,535 characters.
constexpr Index longest_learned_word = 1000;
constexpr Index most_pieces = 1 << 24;

// Its own type before 0.2.2, and Abseil's from then on.
using SentencePieceStatus = decltype(std::declval<sentencepiece::SentenceIterator&>().status());

// Gives the trainer "WORD<tab>COUNT" lines in a fixed order.
class WordLines : public sentencepiece::SentenceIterator {
 public:
  explicit WordLines(const TokenMap& words) {
    std::map<std::string_view, Index> counts;
    for (const auto& [word, count] : words) {
      if (const std::string_view start = learnable_start(word); !start.empty())
        counts[start] += count;
    }
    lines_.reserve(counts.size());
    for (const auto& [word, count] : counts) lines_.push_back(fmt::format("{}\t{}", word, count));
  }

  Index characters() const { return std::ssize(characters_); }

  bool done() const override { return next_ == lines_.size(); }
  void Next() override { ++next_; }
  const std::string& value() const override { return lines_[next_]; }
  SentencePieceStatus status() const override { return {}; }

 private:
  // Up to the first character that SentencePiece keeps for itself. Those never join a piece.
  std::string_view learnable_start(std::string_view word) {
    Index length = 0;
    for (Index end = 0, taken = 0; end < std::ssize(word) && taken < longest_learned_word;
         ++taken) {
      const UChar32 character = next_character(word, end);
      if (character < ' ' || character == 0x2581 || character == 0x2585 || character == 0xfffd)
        break;
      characters_.insert(character);
      length = end;
    }
    return word.substr(0, length);
  }

  std::vector<std::string> lines_;
  std::unordered_set<UChar32> characters_;
  std::size_t next_ = 0;
};

void check_sentencepiece(const SentencePieceStatus& status) {
  if (!status.ok()) throw Error("Codec: SentencePiece failed: {}", status.ToString());
}

}  // namespace

std::vector<std::string> learn_pieces(const TokenMap& words, Index count) {
  WordLines lines(words);
  if (count <= 0 || lines.done()) return {};
  // The trainer's size takes in the characters, the word's start and its own unknown piece.
  const Index size = std::min(count, most_pieces) + lines.characters() + 2;
  // As a map, because settings in one string are logged before the level among them is read.
  const std::unordered_map<std::string, std::string> settings = {
      {"minloglevel", "3"},
      {"model_type", "bpe"},
      {"input_format", "tsv"},
      {"vocab_size", std::to_string(size)},
      {"hard_vocab_limit", "false"},
      {"character_coverage", "1"},
      {"normalization_rule_name", "identity"},
      {"bos_id", "-1"},
      {"eos_id", "-1"},
      {"num_threads", "1"}};
  std::string model;
  {
    static std::mutex mutex;  // Its level of logging is one global.
    const std::lock_guard lock(mutex);
    check_sentencepiece(sentencepiece::SentencePieceTrainer::Train(settings, &lines, &model));
  }
  sentencepiece::SentencePieceProcessor learned;
  check_sentencepiece(learned.LoadFromSerializedProto(model));

  std::vector<std::string> pieces;
  for (int id = 0; id < learned.GetPieceSize() && std::ssize(pieces) < count; ++id) {
    std::string piece(learned.IdToPiece(id));
    Index first_end = 0;
    next_character(piece, first_end);
    if (learned.IsUnknown(id) || first_end == std::ssize(piece)) continue;
    if (piece.starts_with(word_start_mark)) piece.replace(0, word_start_mark.size(), " ");
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

#else

std::vector<std::string> learn_pieces(const TokenMap&, Index) {
  throw Error(
      "this heed was built without subwords; install libsentencepiece-dev and build it again, or "
      "use words or characters");
}

#endif

void for_each_piece(std::string_view word, const TokenMap& ids, TextVisitor visit) {
  // By the byte at which a piece begins: where it ends, or -1 if none begins there; and where the
  // piece before it begins.
  const Index size = std::ssize(word);
  std::vector<Index> ends(size, -1), previous(size + 1, -1);
  for (Index end = 0; end < size;) {
    const Index begin = end;
    next_character(word, end);
    ends[begin] = end;
    previous[end] = begin;
  }

  using Merge = std::tuple<Index, Index, Index>;  // The id, begin and end of the joined piece.
  std::priority_queue<Merge, std::vector<Merge>, std::greater<>> merges;
  const auto offer = [&](Index begin) {
    if (begin < 0 || ends[begin] == size) return;
    const Index end = ends[ends[begin]];
    const auto found = ids.find(word.substr(begin, end - begin));
    if (found != ids.end()) merges.emplace(found->second, begin, end);
  };
  for (Index begin = 0; begin < size; begin = ends[begin]) offer(begin);
  while (!merges.empty()) {
    const auto [id, begin, end] = merges.top();
    merges.pop();
    const Index middle = ends[begin];
    if (middle < 0 || middle == size || ends[middle] != end)
      continue;  // An earlier merge took a part.
    ends[begin] = end;
    ends[middle] = -1;
    previous[end] = begin;
    offer(previous[begin]);
    offer(begin);
  }
  for (Index begin = 0; begin < size; begin = ends[begin])
    visit(word.substr(begin, ends[begin] - begin));
}

}  // namespace detail

bool can_learn_subwords() {
#ifdef HEED_HAS_SUBWORDS
  return true;
#else
  return false;
#endif
}

}  // namespace heed::datasets
