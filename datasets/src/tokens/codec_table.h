// What a codec holds, and the parts of it that have files of their own.
#pragma once

#include <heed/datasets/codec.h>

#include <array>
#include <set>

#include "core/kernels/function_ref.h"
#include "datasets/src/tokens/token_map.h"

namespace heed::datasets {
namespace detail {

inline constexpr std::array<const char*, 3> codec_specials = {"<go>", "<end>", "<unk>"};
inline constexpr Index codec_special_count = std::ssize(codec_specials);

using TextVisitor = kernels::FunctionRef<void(std::string_view)>;

// In NFC, with one space between words and none at the ends. Throws if it is not UTF-8.
std::string single_spaced(std::string_view text);
// Of a single-spaced text.
void for_each_word(std::string_view text, TextVisitor visit);
void for_each_character(std::string_view text, TextVisitor visit);

enum class LetterCase { mixed, lower, upper };

// How a codec's texts were written.
struct Habits {
  LetterCase letter_case = LetterCase::mixed;
  std::set<std::string, std::less<>> marks_apart = {};  // Punctuation that makes a word of its own.
};

// `words` has the count of each.
Habits habits_of(const TokenMap& words);
// Those of `habits` that `words` do not break.
Habits shared_habits(Habits habits, const TokenMap& words);
// Marks stay on a word that is among `whole_words`, such as "st.".
std::string in_habits(std::string_view text, const Habits& habits, const TokenMap& whole_words);

// Up to `count` pieces of two characters or more, in the order that they merge.
std::vector<std::string> learn_pieces(const TokenMap& words, Index count);
// Joins the characters of `word` into pieces, always making the one with the lowest id first.
void for_each_piece(std::string_view word, const TokenMap& ids, TextVisitor visit);

}  // namespace detail

struct Codec::Table {
  Table(CodecUnit its_unit, std::vector<std::string> all, detail::Habits its_habits);

  CodecUnit unit;
  std::vector<std::string> tokens;
  detail::TokenMap ids;  // Without the special tokens, so that no spelling reaches them.
  detail::Habits habits;
};

}  // namespace heed::datasets
