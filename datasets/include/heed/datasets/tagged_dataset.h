// Sentences with a tag for each token, and the spans that the tags stand for.
#pragma once

#include <heed/datasets/text_dataset.h>
#include <heed/datasets/words.h>

#include <map>

namespace heed::datasets {

/// An example is usually a sentence, but may be a text of any length.
///
///     TaggedDataset names;
///     names.add({"Ada", "Lovelace", "wrote"}, {"B-PER", "I-PER", "O"});
struct TaggedDataset {
  std::vector<std::string> texts = {};
  /// Where each text's tokens are. They are in order, and none is empty or overlaps another.
  std::vector<std::vector<ByteRange>> tokens = {};
  std::vector<std::vector<std::string>> tags = {};  ///< One for each token, in any TagScheme.
  /// Empty, or for each example a number that it shares with the others of its document. Those have
  /// the same names, so they are held out together.
  std::vector<Index> documents = {};

  /// Adds an example whose text is its tokens, with spaces between them. It joins the last
  /// document.
  void add(const std::vector<std::string>& its_tokens, std::vector<std::string> its_tags);
  Index size() const { return static_cast<Index>(texts.size()); }
  bool empty() const { return texts.empty(); }
};

using TaggedSplits = DataSplits<TaggedDataset>;

/// How tags make spans.
enum class TagScheme {
  /// O, and such as B-PER and I-PER: IOB1, IOB2, IOE, BIOES, BILOU or BMES.
  prefixed,
  /// O, and such as PER. Neighbours with one tag are one span.
  runs,
  /// Such as parts of speech. Each token is a span.
  plain,
};

/// A tag of the scheme `prefixed`, taken apart.
struct TagParts {
  char prefix = 0;  ///< One of B, I, O, E and S, or 0 for a tag of another scheme.
  std::string_view label = {};
};

/// L and U count as E and S, and M as I. "B_PER" and "PER-B" are "B-PER", and the label of a bare
/// "B" is "_".
TagParts parts_of_tag(std::string_view tag);

using TagCounts = std::map<std::string, Index>;

TagCounts tag_counts(const TaggedDataset& data);
/// `prefixed` if most tags other than O fit it, or else `runs` if no tag is commoner than O.
TagScheme tag_scheme(const TagCounts& counts);

/// The tokens [first, end) of an example.
struct TokenSpan {
  std::string label;
  Index first = 0;
  Index end = 0;

  bool operator==(const TokenSpan&) const = default;
};

/// Prefixed tags are read as seqeval and conlleval read them: an I or an E that continues no span
/// of its label starts one.
std::vector<TokenSpan> spans_of(std::span<const std::string> tags,
                                TagScheme scheme = TagScheme::prefixed);
/// The IOB2 tags of so many tokens.
std::vector<std::string> iob2_tags(std::span<const TokenSpan> spans, Index tokens);

/// The rules by which `split_words` comes nearest to the data's own tokens.
WordRules word_rules_of(const TaggedDataset& data);

/// Throws unless each example has tokens that lie in its text, and a tag for each.
void validate(const TaggedDataset& data);

/// These are as for labelled texts, with all in one class.
TaggedDataset select_rows(const TaggedDataset& data, std::span<const Index> rows);
std::vector<Fingerprint> fingerprints(const TaggedDataset& data);
std::vector<Fingerprint> recorded_fingerprints(const TaggedDataset& data, const RowRecord& record);
TaggedDataset sample(TaggedDataset data, Index count, std::uint64_t seed);
TaggedDataset hold_out(TaggedDataset& from, double fraction, std::uint64_t seed,
                       SplitMethod method = SplitMethod::by_content);
TaggedSplits prepare_splits(TaggedSplits data, const SplitOptions& options = {});
TaggedDataset unseen_rows(TaggedDataset data, const RowRecord& record);

}  // namespace heed::datasets
