// From text to token ids and back, for models that write text.
#pragma once

#include <heed/datasets/lexicon.h>
#include <heed/datasets/tokenizer_base.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets {

enum class CodecUnit {
  characters,  ///< The gap between words is one " ".
  words,       ///< Whatever stands between white space.
  subwords,    ///< SentencePiece's byte-pair pieces. A word's first starts with " ".
};

/// Whether heed was built with SentencePiece, which only `Codec::build` needs.
bool can_learn_subwords();

struct CodecOptions {
  /// Counts the special ids. 0 is no limit, or 8,000 subwords. Subwords keep every character,
  /// even if that takes more.
  Index max_size = 0;
  /// Rarer words and characters are left out. Subwords ignore it.
  Index min_count = 1;
  CodecUnit unit = CodecUnit::words;
  /// No-break, thin, ideographic and other special spaces are characters, not gaps between words.
  bool keep_spaces = false;
  /// Line breaks, tabs and runs of spaces between words are tokens, if one text in a thousand has
  /// any.
  bool keep_gaps = false;
};

/// Unlike a `Vocabulary`, it keeps case and punctuation: decoding gives back the text, in NFC and
/// with single spaces unless it keeps gaps.
class Codec : public TokenizerBase {
 public:
  /// These print as `<go>`, `<end>` and `<unk>`, but no text gets them by that spelling.
  static constexpr Index go_id = 0;
  static constexpr Index end_id = 1;
  static constexpr Index unknown_id = 2;

  static Codec build(std::span<const std::string> texts, const CodecOptions& options = {});
  /// This codec, followed by the words or characters of `texts` that it lacks, as far as `options`
  /// would keep them. Ids stay as they are. Subwords gain only new characters. The unit and
  /// `keep_spaces` are this codec's, and the style is the one that `texts` share.
  Codec extended(std::span<const std::string> texts, const CodecOptions& options = {}) const;

  CodecUnit unit() const;

  /// The tokens as the text spells them, the unknown ones too.
  std::vector<std::string> split(std::string_view text) const;

  /// A text in the style of those that the codec was built from: in their one case, if they had
  /// only one, and with a space between a word and the punctuation that they nearly always set
  /// apart.
  std::string conformed(std::string_view text) const;

  struct Table;  // Opaque.

 private:
  friend struct Codecs;
  explicit Codec(const std::shared_ptr<const Table>& table);
  const Table& table() const;
};

/// Both sides of a model. They may be copies of one codec. Speech has no source codec.
struct Codecs {
  std::optional<Codec> source;
  Codec target;
  /// If there is one, the codecs are for texts that have passed through it.
  std::optional<Lexicon> lexicon = {};

  static Codecs load(const std::filesystem::path& path);
  /// From the contents of such a file, which messages call `name`.
  static Codecs parse(std::string_view json, const std::string& name);
  /// Writes JSON, replacing `path` atomically.
  void save(const std::filesystem::path& path) const;
};

}  // namespace heed::datasets
