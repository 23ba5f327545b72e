#pragma once

#include <unicode/ucnv.h>

#include <string>
#include <string_view>

namespace heed::datasets::detail {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

// Turns bytes into UTF-8, and stops at the first that do not decode.
class CharsetDecoder {
 public:
  // No name means UTF-8, and one that ICU does not know is an error.
  explicit CharsetDecoder(const std::string& encoding);

  // Changes to the encoding of the byte-order mark that `start` begins with, if any.
  void apply_bom(std::string_view start);
  // Appends to `text`, and tells whether all was good. A character may span calls until the last.
  bool decode(std::string_view bytes, bool is_last, std::string& text);
  // After a failure: the bytes at fault, and what to do.
  std::string error_message() const;

 private:
  std::string encoding_;
  icu::LocalUConverterPointer converter_;
  bool has_bom_ = false;
};

// NUL decodes, but it is what UTF-16 looks like without its byte-order mark.
inline constexpr std::string_view nul_message =
    "a NUL byte is not text; if the file is UTF-16, say so with `encoding` utf-16le";

}  // namespace heed::datasets::detail
