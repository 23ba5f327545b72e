// What a codec holds, and the parts of it that have files of their own.
#pragma once

#include <heed/datasets/codec.h>

#include <array>
#include <set>

#include "datasets/src/tokens/token_table.h"

namespace heed::datasets {
namespace detail {

inline constexpr std::array<const char*, 3> codec_specials = {"<go>", "<end>", "<unk>"};
inline constexpr Index codec_special_count = std::ssize(codec_specials);

using TextVisitor = kernels::FunctionRef<void(std::string_view)>;
using WordVisitor = kernels::FunctionRef<void(std::string_view gap, std::string_view word)>;

void for_each_character(std::string_view text, TextVisitor visit);

enum class LetterCase { mixed, lower, upper };

// How a codec's texts were written.
struct TextStyle {
  LetterCase letter_case = LetterCase::mixed;
  std::set<std::string, std::less<>> spaced_punctuation = {};  // Each makes a word of its own.
  bool keeps_spaces = false;  // Unicode's special spaces do not count as white space.
  bool keeps_gaps = false;    // Otherwise every gap between words is one space.
};

// The stretches between white space, as views into `text`, each with the gap before it. The first
// has none. Throws if it is not UTF-8.
void for_each_word(std::string_view text, const TextStyle& style, WordVisitor visit);
// In NFC, with those gaps between its words and none at the ends.
std::string respaced(std::string_view text, const TextStyle& style);

// Adds the case and the punctuation of `words`, which has the count of each.
TextStyle style_of(const TokenMap& words, TextStyle style);
// As much of `style` as `words` do not break.
TextStyle shared_style(TextStyle style, const TokenMap& words);
// Punctuation stays on a word that is among `whole_words`, such as "st.".
std::string in_style(std::string_view text, const TextStyle& style, const TokenMap& whole_words);

// Up to `count` pieces of two characters or more, in the order that they merge.
std::vector<std::string> learn_pieces(const TokenMap& words, Index count);
// Joins the characters of `word` into pieces, always making the one with the lowest id first.
void for_each_piece(std::string_view word, const TokenMap& ids, TextVisitor visit);

}  // namespace detail

struct Codec::Table final : detail::TokenTable {
  Table(CodecUnit its_unit, std::vector<std::string> all, detail::TextStyle its_style);

  void scan(std::string_view text, detail::TokenVisitor visit) const override;
  std::string join(std::span<const std::string_view> parts) const override;

  CodecUnit unit;
  detail::TextStyle style;
};

}  // namespace heed::datasets
