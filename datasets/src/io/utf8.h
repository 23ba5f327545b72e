#pragma once

#include <heed/core/dtype.h>
#include <unicode/utf8.h>

#include <cstdint>
#include <string_view>

namespace heed::datasets::detail {

// Decodes the character at `offset` and moves past it. Negative where the bytes are not UTF-8.
inline UChar32 next_character(std::string_view text, Index& offset) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto length = static_cast<Index>(text.size());
  UChar32 character = 0;
  U8_NEXT(bytes, offset, length, character);
  return character;
}

inline bool is_utf8(std::string_view text) {
  for (Index offset = 0; offset < std::ssize(text);) {
    if (next_character(text, offset) < 0) return false;
  }
  return true;
}

}  // namespace heed::datasets::detail
