// Small jobs on strings that the readers share.
#pragma once

#include <heed/core/dtype.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::datasets::detail {

// Without white space or byte-order marks at either end.
std::string_view trimmed(std::string_view text);
inline bool is_blank(std::string_view text) { return trimmed(text).empty(); }

// The parts between any of `separators`, empty ones included.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

// With LF for each CRLF or CR.
std::string with_plain_line_ends(std::string_view text);

// In Unicode's form NFC, so that macOS's spelling of an accent equals everyone else's.
std::string composed(std::string_view text);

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
