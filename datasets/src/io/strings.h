// UTF-8 strings: decoding, trimming, comparing names, parsing numbers and quoting for messages.
#pragma once

#include <heed/core/dtype.h>
#include <unicode/edits.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets::detail {

// Decodes the character at `offset` and moves past it. Negative where the bytes are not UTF-8.
inline UChar32 next_character(std::string_view text, Index& offset) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto length = static_cast<Index>(text.size());
  UChar32 character = 0;
  U8_NEXT(bytes, offset, length, character);
  return character;
}

// A space past the end.
inline UChar32 character_at(std::string_view text, Index at) {
  return at < std::ssize(text) ? next_character(text, at) : ' ';
}

// The size of the character that starts with this byte.
inline Index utf8_size(char lead) {
  const auto byte = static_cast<unsigned char>(lead);
  return 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
}

// The start of the character that `position` lies in.
inline Index character_start(std::string_view text, Index position) {
  while (position > 0 && position < std::ssize(text) && U8_IS_TRAIL(text[position])) --position;
  return position;
}

inline bool is_utf8(std::string_view text) {
  for (Index offset = 0; offset < std::ssize(text);) {
    if (next_character(text, offset) < 0) return false;
  }
  return true;
}

// Throws, with the offset of the first bad byte. `prefix` starts the message.
void check_utf8(std::string_view text, std::string_view prefix = {});

// Throws if a call to ICU has failed.
void check_icu(UErrorCode status);

inline bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

// Without white space or byte-order marks at either end.
std::string_view trimmed(std::string_view text);
inline bool is_blank(std::string_view text) { return trimmed(text).empty(); }

// Whether the line opens or closes a block of code in Markdown, as around data copied from a chat.
bool is_fence(std::string_view line);

// The parts between any of `separators`, empty ones included.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

// As a cell of a CSV file, with its own quotes doubled.
std::string in_double_quotes(std::string_view text);

// With LF for each CRLF or CR.
std::string with_plain_line_ends(std::string_view text);

// In Unicode's form NFC, so that macOS's spelling of an accent equals everyone else's. `edits` gets
// the map between the two texts' offsets.
std::string composed(std::string_view text, icu::Edits* edits = nullptr);

// A name in any case and with any spacing: "Review Text" and "review_text" have one key.
std::string name_key(std::string_view name);
// Whether `word` is among `words`, which single spaces separate.
bool is_one_of(std::string_view word, std::string_view words);

// Nothing unless all of `text` is digits.
std::optional<Index> whole_number(std::string_view text);
// Nothing unless all of `text` is a number, in any locale. It may be infinite or NaN.
std::optional<double> real_number(std::string_view text);

// Valid UTF-8 on one line, for a message or a report.
std::string printable(std::string_view text);
// Printable, in quotes, and cut short if it is long.
std::string excerpt(std::string_view text);
// Excerpts of the first few.
std::string excerpts(const std::vector<std::string>& texts);

}  // namespace heed::datasets::detail
