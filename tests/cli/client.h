// Starts `heed serve` on a free port of loopback, and talks to it byte by byte.
#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>

#include <csignal>

#include "cli/server/descriptor.h"
#include "tests/cli/workplace.h"

namespace heed::testing {

inline std::string sample_model(const std::string& name) {
  return HEED_SOURCE_DIR "/tests/samples/" + name;
}

struct HttpReply {
  int status = 0;  // 0 if the connection ended first.
  std::string head = {}, body = {};

  nlohmann::json json() const { return nlohmann::json::parse(body); }
  std::string message() const { return json().at("error").at("message"); }
};

// Each of `headers` ends in CR LF. They may replace the Host.
inline std::string http_request(const std::string& line, const std::string& body = {},
                                const std::string& headers = {}) {
  return fmt::format("{} HTTP/1.1\r\n{}{}{}\r\n{}", line,
                     headers.starts_with("Host:") ? "" : "Host: localhost\r\n", headers,
                     body.empty() ? "" : fmt::format("Content-Length: {}\r\n", body.size()), body);
}

// It never asserts, so any thread may use one.
class HttpClient {
 public:
  explicit HttpClient(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const timeval longest_hang{300, 0};
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &longest_hang, sizeof longest_hang);
    if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw Error("cannot connect to port {}", port);
  }

  HttpClient& send(std::string_view bytes) {
    for (ssize_t count = 0; count >= 0 && !bytes.empty();
         bytes.remove_prefix(std::max<ssize_t>(0, count)))
      count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }

  HttpReply reply(bool has_body = true) {
    while (received_.find("\r\n\r\n") == received_.npos) {
      if (!receive()) return {};
    }
    const std::string head = take(received_.find("\r\n\r\n") + 4);
    const std::size_t field = head.find("Content-Length: ");
    const std::size_t length =
        has_body && field != head.npos ? std::stoul(head.substr(field + 16)) : 0;
    while (received_.size() < length) {
      if (!receive()) return {};
    }
    return {std::stoi(head.substr(9)), head, take(length)};
  }

  // Waits for the server to end the connection, with nothing more said.
  bool is_closed() { return received_.empty() && !receive() && errno != EAGAIN; }

 private:
  bool receive() {
    std::string block(1 << 16, '\0');
    ssize_t count = 0;
    do {
      errno = 0;
      count = recv(socket_.get(), block.data(), block.size(), 0);
    } while (errno == EINTR);
    received_.append(block, 0, std::max<ssize_t>(0, count));
    return count > 0;
  }

  std::string take(std::size_t count) {
    std::string first = received_.substr(0, count);
    received_.erase(0, count);
    return first;
  }

  server::Descriptor socket_;
  std::string received_;
};

class RunningServer {
 public:
  // `environment` is as in "A=1 B=2".
  explicit RunningServer(const std::string& arguments, const std::string& environment = {})
      : output_(popen(fmt::format("echo $$; exec env -u HEED_TOKEN HEED_OFFLINE=1 {} '{}' serve {} "
                                  "--port 0 --json 2>'{}'",
                                  environment, HEED_PROGRAM, arguments, (folder_ / "log").string())
                          .c_str(),
                      "re")) {
    process_ = std::stoi(next_line());
    const std::string said = next_line();
    if (said.empty()) throw Error("the server exited with {}: {}", wait(), log());
    port = nlohmann::json::parse(said).at("port");
  }
  RunningServer(const RunningServer&) = delete;
  RunningServer& operator=(const RunningServer&) = delete;
  ~RunningServer() {
    if (output_ == nullptr) return;
    kill(process_, SIGKILL);
    wait();
  }

  HttpReply ask(const std::string& bytes) const { return HttpClient(port).send(bytes).reply(); }
  HttpReply post(const std::string& path, const nlohmann::json& body) const {
    return ask(http_request("POST " + path, body.dump()));
  }
  nlohmann::json info() const { return ask(http_request("GET /info")).json(); }

  void check_refusal(const std::string& bytes, int status, const std::string& cause) const {
    const HttpReply reply = ask(bytes);
    CAPTURE(bytes.substr(0, 200), reply.body);
    REQUIRE(reply.status == status);
    CHECK_THAT(reply.head, mentions("application/json") && mentions("nosniff"));
    CHECK_THAT(reply.message(), mentions(cause));
  }

  void terminate() const { kill(process_, SIGTERM); }
  // Its status, as from waitpid.
  int wait() { return pclose(std::exchange(output_, nullptr)); }
  // So that what a sanitizer finds at the exit fails the test.
  void check_clean_exit() {
    terminate();
    const int status = wait();
    INFO(log());
    CHECK(status == 0);
  }
  std::string log() const { return detail::read_file(folder_ / "log"); }

  int port = 0;

 private:
  std::string next_line() const {
    std::string line;
    for (int letter = 0; (letter = std::fgetc(output_)) != EOF && letter != '\n';)
      line += static_cast<char>(letter);
    return line;
  }

  ScratchFolder folder_;
  std::FILE* output_;
  pid_t process_ = 0;
};

}  // namespace heed::testing
