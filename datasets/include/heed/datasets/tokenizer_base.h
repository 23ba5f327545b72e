// What every tokeniser offers: text to ids with byte offsets, ids to text, and special tokens.
#pragma once

#include <heed/datasets/documents.h>
#include <heed/datasets/tokenizer.h>

#include <memory>
#include <optional>
#include <span>

namespace heed::datasets {
namespace detail {
struct TokenTable;
}

/// A token's id, and the bytes [begin, end) of the text that it came from.
struct EncodedToken {
  Index id = 0;
  Index begin = 0;
  Index end = 0;

  bool operator==(const EncodedToken&) const = default;
};

/// The ids that stand for no text. One that a tokeniser lacks is empty, or -1 for `unknown`.
struct SpecialIds {
  Index unknown = 0;
  std::optional<Index> padding = {};
  std::optional<Index> start = {};
  std::optional<Index> end = {};
};

/// The special tokens that a model expects around its input, as in `[CLS] A [SEP] B [SEP]`.
struct TokenTemplate {
  std::vector<Index> prefix = {};
  std::vector<Index> separator = {};  ///< Between the two texts of a pair.
  std::vector<Index> suffix = {};
  /// The token type of a pair's second text, and of the suffix after it. All else has type 0.
  Index second_type = 0;

  std::vector<Index> apply(std::span<const Index> ids) const;
  std::vector<Index> apply(std::span<const Index> first, std::span<const Index> second) const;
};

/// Any tokeniser, such as a `Vocabulary` or a `Codec`. It never changes, so copies share one table
/// and any number of threads may use it at once. A copy of this base class behaves as the original.
///
///     const TokenizerBase tokenizer = Vocabulary::build(reviews);
///     const std::vector<Index> ids = tokenizer.encode("Not bad at all.");
///     tokenizer.decode(ids);  // not bad at all .
class TokenizerBase {
 public:
  /// The number of ids, the special ones included.
  Index size() const;
  /// The id of a token as the tokeniser spells it, or else the unknown id, which may be -1.
  Index id(std::string_view token) const;
  /// The id of a special token, such as "<|im_start|>", which no text gets by spelling it.
  std::optional<Index> special_id(std::string_view token) const;
  const std::string& token(Index id) const;
  const SpecialIds& special_ids() const;
  const TokenTemplate& token_template() const;

  /// The id of each token, without the template. Invalid UTF-8 is an error that gives the offset.
  std::vector<Index> encode(std::string_view text) const;
  /// The same ids with their bytes, which never overlap. Where several tokens divide one character,
  /// only one of them has its bytes.
  std::vector<EncodedToken> encode_with_offsets(std::string_view text) const;
  /// The same ids, by sentence. No sentence is empty.
  Document encode_sentences(std::string_view text) const;
  /// The same tokens as normalised text, with their bytes.
  std::vector<Token> tokenize(std::string_view text) const;
  /// The normalised text of `ids`, without the special tokens other than the unknown one. With
  /// tokens that are bytes, it may begin or end inside a character.
  std::string decode(std::span<const Index> ids) const;

 protected:
  explicit TokenizerBase(std::shared_ptr<const detail::TokenTable> table)
      : table_(std::move(table)) {}

  std::shared_ptr<const detail::TokenTable> table_;
};

}  // namespace heed::datasets
