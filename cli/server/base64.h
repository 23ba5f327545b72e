// Bytes inside JSON, as in RFC 4648.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heed::server {

std::string to_base64(std::string_view bytes);
// Nothing if it is not base64. It may have line breaks, and lack its padding.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace heed::server
