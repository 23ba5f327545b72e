// Tokenisers for models that read text: words, characters, and those of published models.
#pragma once

#include <heed/datasets/text_dataset.h>
#include <heed/datasets/tokenizer_base.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

class Vocabulary;

namespace detail {
struct TokenizerFile;
Vocabulary published_vocabulary(TokenizerFile file);
}  // namespace detail

struct VocabularyOptions {
  Index max_size = 0;   ///< Counts the two special ids. 0 is no limit.
  Index min_count = 1;  ///< Rarer tokens are left out.
  TokenUnit unit = TokenUnit::words;
  TokenRules rules = TokenRules::v2;
};

/// A token that is looked for in a text before the text is split into words.
struct AddedToken {
  std::string text;
  bool special = false;      ///< It has an id, but no text gets that by spelling it.
  bool normalized = true;    ///< It is looked for after case and accents have been folded.
  bool single_word = false;  ///< It does not count within a longer word.

  bool operator==(const AddedToken&) const = default;
};

/// How BERT's tokeniser prepares a text. The defaults are those of an uncased model.
struct WordPieceOptions {
  bool lower_case = true;
  bool strip_accents = true;
  bool split_ideographs = true;  ///< Each Chinese character is a word.
  std::string unknown = "[UNK]";
  /// What a model puts before and after each text. No text gets them by spelling them.
  std::string start = "[CLS]";
  std::string end = "[SEP]";
  std::string prefix = "##";  ///< Of a piece that continues a word.
  Index longest_word = 100;   ///< In characters. A longer one is unknown.
  /// Those that are not among the pieces get the ids after them, in this order.
  std::vector<AddedToken> added_tokens = {};

  bool operator==(const WordPieceOptions&) const = default;
};

/// The tokens of a `Tokenizer`, or those of a published model, with an id for each that it knows.
///
///     const auto vocabulary = Vocabulary::build(imdb.train, {.max_size = 20'000});
///     const std::vector<Index> ids = vocabulary.encode("Not bad at all.");
class Vocabulary : public TokenizerBase {
 public:
  /// Numbers the tokens of `data` from 2, the most frequent first and ties in byte order. Ids 0 and
  /// 1 print as `<pad>` and `<unk>`, but no text gets them by that spelling.
  static Vocabulary build(const TextDataset& data, const VocabularyOptions& options = {});
  static Vocabulary build(std::span<const std::string> texts,
                          const VocabularyOptions& options = {});
  /// A WordPiece vocabulary, from the lines of a BERT model's vocab.txt. One must be `unknown`.
  static Vocabulary of_word_pieces(std::vector<std::string> pieces,
                                   const WordPieceOptions& options = {});
  /// From the bytes of a tokenizer.json: WordPiece, BPE or Unigram, with all its stages. A stage
  /// that heed lacks is an error that names it. Errors call the file `name`.
  static Vocabulary of_tokenizer_json(std::string_view json,
                                      const std::string& name = "tokenizer.json");

  /// This vocabulary, followed by the tokens of `other` that it lacks. Ids stay as they are. Both
  /// need the same unit and rules. Not for a published one.
  Vocabulary extended(const Vocabulary& other) const;

  static Vocabulary load(const std::filesystem::path& path);
  /// From the bytes of such a file. Errors call it `name`.
  static Vocabulary parse(std::string_view json, const std::string& name);
  /// Writes JSON, replacing `path` atomically.
  void save(const std::filesystem::path& path) const;

  Index unknown_id() const { return special_ids().unknown; }
  /// Those of its `Tokenizer`. Word pieces have their own, and give the newest.
  TokenRules rules() const;
  /// Whether it has word pieces, or came from a tokenizer.json.
  bool is_published() const;
  /// A tokenizer.json that gives the same ids. An error unless it `is_published`.
  std::string tokenizer_json() const;
  bool has_word_pieces() const;
  /// An error unless it has word pieces.
  const WordPieceOptions& word_piece_options() const;

 private:
  struct Table;
  friend Vocabulary detail::published_vocabulary(detail::TokenizerFile file);

  explicit Vocabulary(const std::shared_ptr<const Table>& table);
  const Table& table() const;
};

}  // namespace heed::datasets
