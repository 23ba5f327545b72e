// Requests and replies, apart from how they travel.
#pragma once

#include <heed/core/error.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace heed::server {

struct Request {
  std::string method, path;
  // Only those that http.cpp lists, with names in lower case. The values of a repeated header are
  // joined by commas.
  std::map<std::string, std::string> headers = {};
  std::string body = {};

  std::optional<std::string> header(const std::string& name) const;
};

struct Reply {
  int status = 200;
  std::string body = {};
  std::string type = "application/json";
  std::map<std::string, std::string> headers = {};
};

// Ends a request with an HTTP status, and a message for the client alone.
class Refusal : public Error {
 public:
  template <class... Args>
  Refusal(int its_status, fmt::format_string<const Args&...> format, const Args&... args)
      : Error(fmt::format(format, args...)), status(its_status) {}

  // In the form of OpenAI's errors, which its clients show.
  Reply reply() const;

  int status;
};

// As a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// Of ASCII letters only.
std::string lower_case(std::string text);

}  // namespace heed::server
