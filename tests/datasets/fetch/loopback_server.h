#pragma once

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace heed::testing {

// An HTTP server on a free local port, which answers one connection after another.
class LoopbackServer {
 public:
  struct Request {
    std::string method() const { return head.substr(0, head.find(' ')); }
    std::string path() const { return between(" ", " "); }
    // Empty if there is none.
    std::string header(const std::string& name) const { return between("\n" + name + ": ", "\r"); }
    std::string between(const std::string& before, const char* after) const {
      if (head.find(before) == std::string::npos) return "";
      const std::size_t start = head.find(before) + before.size();
      return head.substr(start, head.find(after, start) - start);
    }

    std::string head;
  };
  struct Reply {
    std::string status_and_headers;  // Empty to hang up without a word.
    std::string body = {};
    bool then_stall = false;  // Stay connected and silent until the client leaves.
  };
  using Handler = std::function<Reply(const Request&)>;

  // The bytes of a file from where the request's Range starts, cut off after `most` of them.
  static Reply file(const Request& request, const std::string& bytes,
                    const std::string& headers = {}, std::size_t most = std::string::npos) {
    const std::string range = request.between("\nRange: bytes=", "-");
    const std::size_t first = range.empty() ? 0 : std::stoul(range);
    if (first > 0 && first >= bytes.size()) return {"416 Range Not Satisfiable"};
    const std::string status = range.empty()
                                   ? "200 OK"
                                   : fmt::format("206 Partial\r\nContent-Range: bytes {}-{}/{}",
                                                 first, bytes.size() - 1, bytes.size());
    return {fmt::format("{}\r\nContent-Length: {}{}", status, bytes.size() - first, headers),
            bytes.substr(first, most)};
  }

  explicit LoopbackServer(Handler handler) : handler_(std::move(handler)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_, generic, size) != 0 || listen(listener_, 16) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen on the loopback interface");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client))
        answer(client);
    });
  }
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer() {
    stop();
    close(listener_);
  }

  // From now on, connections are refused.
  void stop() {
    shutdown(listener_, SHUT_RDWR);  // Ends a waiting accept.
    if (thread_.joinable()) thread_.join();
  }

  std::string url(const char* scheme = "http") const {
    return fmt::format("{}://127.0.0.1:{}", scheme, port_);
  }
  std::vector<Request> requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

 private:
  void answer(int client) {
    Request request;
    char byte = 0;
    while (!request.head.ends_with("\r\n\r\n") && recv(client, &byte, 1, 0) == 1) {
      if (byte == '\x16') return;  // It starts a TLS handshake.
      request.head += byte;
    }
    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
    }
    const Reply reply = handler_(request);
    if (reply.status_and_headers.empty()) return;
    const std::string bytes =
        fmt::format("HTTP/1.1 {}\r\nConnection: close\r\n\r\n{}", reply.status_and_headers,
                    request.method() == "HEAD" ? "" : reply.body);
    send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (reply.then_stall) recv(client, &byte, 1, 0);
  }

  Handler handler_;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int port_ = 0;
  std::thread thread_;
};

}  // namespace heed::testing
