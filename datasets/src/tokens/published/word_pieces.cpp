#include "datasets/src/tokens/published/word_pieces.h"

#include <unicode/uchar.h>

#include <utility>

namespace heed::datasets::detail {
namespace {

// Every ASCII symbol counts, such as $ and ^.
bool is_punctuation(UChar32 c) { return c < 0x80 ? !u_isalnum(c) : u_ispunct(c); }

void visit_token(std::string_view token, const NormalizedText& text, Index first, Index last,
                 TokenVisitor visit) {
  const auto [begin, end] = text.origin(first, last);
  visit(token, begin, end);
}

}  // namespace

WordPieces::WordPieces(const TokenMap& ids, Index piece_count, WordPieceOptions options)
    : ids_(ids), piece_count_(piece_count), options_(std::move(options)) {
  if (!ids.contains(options_.unknown)) throw Error("the word pieces lack {}", options_.unknown);
  for (const AddedToken& token : options_.added_tokens) {
    if (token.special || token.text == options_.start || token.text == options_.end) continue;
    const NormalizedText text = unchanged_text(token.text);
    token.normalized ? in_normalized_.add(bert_normalized(text, 0, text.size(), options_), token)
                     : in_original_.add(text, token);
  }
}

void WordPieces::scan(std::string_view text, TokenVisitor visit) const {
  const NormalizedText original = unchanged_text(text);
  in_original_.split(original, [&](const AddedToken* as_written, Index from, Index to) {
    if (as_written != nullptr) return visit_token(as_written->text, original, from, to, visit);
    const NormalizedText normal = bert_normalized(original, from, to, options_);
    in_normalized_.split(normal, [&](const AddedToken* added, Index first, Index last) {
      added != nullptr ? visit_token(added->text, normal, first, last, visit)
                       : scan_words(normal, first, last, visit);
    });
  });
}

// Words end at spaces, and each punctuation character is one.
void WordPieces::scan_words(const NormalizedText& text, Index first, Index last,
                            TokenVisitor visit) const {
  for (Index at = first; at < last; ++at) {
    if (text[at] != ' ' && !is_punctuation(text[at])) continue;
    scan_word(text, std::exchange(first, at + 1), at, visit);
    if (text[at] != ' ') scan_word(text, at, at + 1, visit);
  }
  scan_word(text, first, last, visit);
}

// The longest pieces that fit, from the left. If there are none, the whole word is unknown.
void WordPieces::scan_word(const NormalizedText& text, Index first, Index last,
                           TokenVisitor visit) const {
  if (last - first > options_.longest_word)
    return visit_token(options_.unknown, text, first, last, visit);
  std::vector<std::pair<const std::string*, Index>> cuts;  // Each piece, and where it ends.
  std::string spelling;
  for (Index start = first, end = last; start < last;) {
    if (end == start) return visit_token(options_.unknown, text, first, last, visit);
    spelling.assign(options_.prefix, 0, start > first ? std::string::npos : 0);
    if (const std::string* piece = piece_spelt(spelling.append(text.utf8(start, end)))) {
      cuts.emplace_back(piece, end);
      start = std::exchange(end, last);
    } else {
      --end;
    }
  }
  for (const auto& [piece, end] : cuts)
    visit_token(*piece, text, std::exchange(first, end), end, visit);
}

}  // namespace heed::datasets::detail
