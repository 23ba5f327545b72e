#include "cli/server/messages.h"

#include <nlohmann/json.hpp>

namespace heed::server {

std::optional<std::string> Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::nullopt : std::optional(found->second);
}

Reply Refusal::reply() const {
  const char* const type = status >= 500   ? "server_error"
                           : status == 401 ? "authentication_error"
                           : status == 403 ? "permission_error"
                                           : "invalid_request_error";
  Reply reply{status,
              fmt::format(R"({{"error":{{"message":{},"type":"{}","param":null,"code":null}}}})",
                          json_string(what()), type)};
  if (status == 401) reply.headers["WWW-Authenticate"] = "Bearer";
  if (status == 503) reply.headers["Retry-After"] = "1";
  return reply;
}

std::string json_string(std::string_view text) {
  return nlohmann::ordered_json(text).dump(-1, ' ', false,
                                           nlohmann::ordered_json::error_handler_t::replace);
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

}  // namespace heed::server
