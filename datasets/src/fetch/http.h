// One HTTP request through libcurl, and when to try it again.
#pragma once

#include <heed/core/dtype.h>

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace heed::datasets::detail {

struct RetryPolicy {
  std::chrono::seconds connect{15};
  std::chrono::seconds stall{30};              // With no byte received.
  std::chrono::milliseconds first_wait{1000};  // Before a retry. It doubles, up to 8 times this.
  int retries = 5;
};

// What kept a response from arriving whole.
enum class HttpFault { none, unreachable, cut, cannot_resume, permanent };

struct HttpResponse {
  bool is_ok() const { return fault == HttpFault::none && (status == 200 || status == 206); }
  // Empty if there is no such header.
  std::string header(const std::string& lower_case_name) const;
  // The fault or the status, in words.
  std::string failure() const;

  // These three are of the last response, after any redirects.
  std::string server = {};
  long status = 0;
  std::map<std::string, std::string> headers = {};
  std::chrono::seconds retry_after{0};
  HttpFault fault = HttpFault::none;
  std::string fault_text = {};
};

// An exception from a callback ends the request, and reaches the caller unchanged.
struct HttpRequest {
  std::string url;
  std::string token = {};  // A redirect to another host, port or scheme does not get it.
  RetryPolicy retry_policy = {};
  Index first_byte = 0;
  // Takes the body of a success. Without it, the request is a HEAD.
  std::function<void(std::string_view)> on_bytes = {};
  // Called at least once a second, with the length of the body, or 0 while that is unknown.
  std::function<void(Index length)> on_tick = {};
  // Whether to follow a redirect. By default, all are followed.
  std::function<bool(const HttpResponse&)> follows = {};
};

HttpResponse send_request(const HttpRequest& request);

// Exponential backoff, or as long a wait as the server asks for.
class Backoff {
 public:
  // `on_wait` is called several times a second during a wait.
  Backoff(const RetryPolicy& retry_policy, std::function<void()> on_wait)
      : retry_policy_(retry_policy), on_wait_(std::move(on_wait)) {}

  // Waits and returns true, if another try may do better than `response`.
  bool waits_after(const HttpResponse& response);
  // Only failures in a row count, so a long download survives many cuts.
  void reset() { failures_ = 0; }

 private:
  RetryPolicy retry_policy_;
  std::function<void()> on_wait_;
  int failures_ = 0;
  bool was_answered_ = false;
};

}  // namespace heed::datasets::detail
