// What stands between a user's text and a translator's network, so that nothing is lost.
#pragma once

#include <heed/datasets/pair_dataset.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

/// A part of a source that its output may or must repeat.
struct CopiedWord {
  std::string text;          ///< As the output would have it.
  std::string tag = {};      ///< What a network writes in its place. Empty if it has none.
  double place = 0;          ///< In the source, from 0 to 1.
  bool is_unknown = false;   ///< It has characters that no training source had.
  bool is_expected = false;  ///< The training pairs nearly always copy its like.
  /// Such as %s, {0} or `<b>`. The output must have it unchanged, and as often as the source.
  bool is_placeholder = false;
  bool is_new = false;  ///< An ordinary word that no training source had.
};

/// As much of a source as a network translates at once, which is usually a sentence.
struct Passage {
  /// In the training sources' case and characters, and with tags. Empty if there is nothing to
  /// translate.
  std::string text;
  std::vector<CopiedWord> copies = {};
  /// The source's white space that goes around the output, but for one space between sentences.
  std::string before = {};
  std::string after = {};
  bool wants_capitals = false;  ///< The source was in capitals, and the output follows it.
};

/// The words, case and sentences of a translator's training pairs.
///
/// A rare word, name, number or placeholder gets a tag in front of it in the source. Where the
/// target repeats the word, it has only the tag. So a network learns when to copy, and can copy any
/// word.
///
///     for (const Passage& passage : lexicon.passages("ORDER 48213 IS LATE. SORRY!"))
///       outputs.push_back(lexicon.restored(passage, network(passage.text)));
class Lexicon {
 public:
  static Lexicon build(const PairDataset& pairs);
  /// This lexicon, with the words and characters of `pairs` too.
  Lexicon extended(const PairDataset& pairs) const;

  /// How many words of a passage can have a tag. 0 if the pairs seldom copy a word.
  Index tags() const;
  /// The pairs as a network learns them, without their alternatives.
  PairDataset tagged(const PairDataset& pairs) const;

  /// There is always at least one.
  std::vector<Passage> passages(std::string_view source) const;
  /// A network's output, with words for its tags, and with what the network could not read.
  std::string restored(const Passage& passage, std::string_view output) const;
  /// What the network could not read, and the new words that a restored output does not repeat.
  static std::vector<std::string> unknown(const Passage& passage, std::string_view output);
  /// The expected words that a restored output lacks.
  static std::vector<std::string> missing(const Passage& passage, std::string_view output);
  /// With "<copy1>" and so on for the tags, which are unprintable.
  static std::string with_visible_tags(std::string_view text);

  struct Table;  // Opaque.

 private:
  friend struct Codecs;
  explicit Lexicon(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  std::shared_ptr<const Table> table_;
};

}  // namespace heed::datasets
