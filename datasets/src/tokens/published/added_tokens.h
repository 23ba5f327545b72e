// Finding the tokens that were added to a published tokeniser, as the tokenizers library does.
#pragma once

#include <unicode/uchar.h>

#include "datasets/src/io/strings.h"
#include "datasets/src/tokens/published/tokenizer_json.h"

namespace heed::datasets::detail {

class AddedTokenFinder {
 public:
  struct Wanted {
    std::string spelling;  // As it stands in the texts to be searched.
    Index id;
    AddedEntry entry;
  };

  // Of two with one spelling, the first counts.
  explicit AddedTokenFinder(std::vector<Wanted> wanted = {}) : wanted_(std::move(wanted)) {
    if (std::ranges::all_of(wanted_, [](const Wanted& token) { return token.entry.special; }))
      return;
    std::reverse(wanted_.begin(), wanted_.end());
    std::vector<PieceTrie::Entry> spellings;
    spellings.reserve(wanted_.size());
    for (const Wanted& token : wanted_) spellings.emplace_back(token.spelling, spellings.size());
    spellings_ = PieceTrie(spellings);
  }

  // Divides `passage` into tokens, leftmost and then longest first, and what lies between them. The
  // spelling of a special token is passed over as text.
  void split(const Passage& passage, kernels::FunctionRef<void(Index id, const Passage&)> on_token,
             PassageVisitor on_text) const {
    const std::string_view text = passage.text;
    Index done = 0;
    for (Index first = 0, last = 0; !spellings_.empty() && first < passage.size(); first = last) {
      const auto [index, size] = spellings_.longest_prefix(text.substr(first));
      last += size > 0 ? size : utf8_size(text[first]);
      if (size == 0 || wanted_[index].entry.special) continue;
      const AddedEntry& entry = wanted_[index].entry;
      if (entry.single_word && (is_in_word(at(text, first - 1)) || is_in_word(at(text, last))))
        continue;
      Index gap = first;
      while (entry.strips_left && gap > done && u_isUWhiteSpace(at(text, gap - 1))) --gap;
      on_text(passage.part(std::min(done, gap), gap));
      on_token(wanted_[index].id, passage.part(first, last));
      // The search goes on from `last`, since the next token may begin with what is stripped.
      done = entry.strips_right ? std::max(done, last) : last;
      while (entry.strips_right && u_isUWhiteSpace(at(text, done))) ++done;
    }
    on_text(passage.part(done, passage.size()));
  }

 private:
  // The character that has this byte, or else a null.
  static UChar32 at(std::string_view text, Index position) {
    if (position < 0 || position >= std::ssize(text)) return 0;
    position = character_start(text, position);
    return next_character(text, position);
  }

  // A regular expression's \w.
  static bool is_in_word(UChar32 c) {
    return u_isUAlphabetic(c) || u_hasBinaryProperty(c, UCHAR_JOIN_CONTROL) ||
           (U_GET_GC_MASK(c) & (U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK)) != 0;
  }

  std::vector<Wanted> wanted_;
  PieceTrie spellings_;
};

}  // namespace heed::datasets::detail
