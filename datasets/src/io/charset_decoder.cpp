#include "datasets/src/io/charset_decoder.h"

#include <heed/core/error.h>
#include <unicode/unistr.h>

#include <array>
#include <cstdint>

namespace heed::datasets::detail {

CharsetDecoder::CharsetDecoder(const std::string& encoding)
    : encoding_(encoding.empty() ? "UTF-8" : encoding) {
  UErrorCode status = U_ZERO_ERROR;
  converter_.adoptInstead(ucnv_open(encoding_.c_str(), &status));
  ucnv_setToUCallBack(converter_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  if (U_FAILURE(status)) {
    throw Error("`encoding`: no encoding is named '{}'; some are utf-8, utf-16le, cp1252, gb18030",
                encoding_);
  }
}

void CharsetDecoder::apply_bom(std::string_view start) {
  UErrorCode status = U_ZERO_ERROR;
  const char* marked = ucnv_detectUnicodeSignature(
      start.data(), static_cast<std::int32_t>(start.size()), nullptr, &status);
  // UTF-7's mark is "+/v8", which plain text may start with.
  if (marked == nullptr || marked == std::string_view("UTF-7")) return;
  *this = CharsetDecoder(marked);
  has_bom_ = true;
}

bool CharsetDecoder::decode(std::string_view bytes, bool is_last, std::string& text) {
  constexpr std::size_t slice_bytes = 4096;
  std::array<UChar, 4 * slice_bytes> units;  // More than enough, so no surrogate pair is divided.
  UErrorCode status = U_ZERO_ERROR;
  do {
    const std::string_view slice = bytes.substr(0, slice_bytes);
    bytes.remove_prefix(slice.size());
    const char* source = slice.data();
    UChar* end = units.data();
    ucnv_toUnicode(converter_.getAlias(), &end, end + units.size(), &source, source + slice.size(),
                   nullptr, static_cast<UBool>(is_last && bytes.empty()), &status);
    const auto count = static_cast<std::int32_t>(end - units.data());
    icu::UnicodeString(/*isTerminated=*/0, units.data(), count).toUTF8String(text);
  } while (U_SUCCESS(status) && !bytes.empty());
  return U_SUCCESS(status);
}

std::string CharsetDecoder::error_message() const {
  std::array<std::uint8_t, 32> bytes{};
  auto count = static_cast<std::int8_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  ucnv_getInvalidChars(converter_.getAlias(), reinterpret_cast<char*>(bytes.data()), &count,
                       &status);
  std::string listed;
  for (int i = 0; i < count; ++i) listed += fmt::format(" {:02X}", bytes[i]);
  return fmt::format("not {} text (at the byte{}{}); {}", encoding_, count == 1 ? "" : "s", listed,
                     has_bom_
                         ? "its byte-order mark overrides `encoding`, so save the file again"
                         : "name the file's encoding with `encoding`, such as cp1252 or gb18030");
}

}  // namespace heed::datasets::detail
