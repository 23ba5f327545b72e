// The server, given any bytes on a connection, or any body.
#include "tests/fuzz/targets.h"

#ifdef HEED_HAS_SERVER

#include <sys/socket.h>

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/server/http.h"

namespace heed::testing {
namespace {

server::Service sample_service(const std::string& sample) {
  const server::ServerOptions options{
      .allowed_origins = {"https://app.example"},
      .limits = {.body_bytes = 2000, .texts = 4, .text_bytes = 100, .tokens = 4}};
  return {models::Model::load(HEED_SOURCE_DIR "/tests/samples/model-v2/" + sample), sample,
          server::Access(options, true), options};
}

server::Service& embedding_service() {
  static server::Service service = sample_service("pretrained-embed");
  return service;
}

// The client sends all the bytes, and closes its side.
void read_connection(const std::string& bytes) {
  static const server::StopSignal never;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) std::abort();
  const server::Descriptor client(ends[0]);
  server::Connection connection(server::Descriptor{ends[1]}, embedding_service().limits(), never);
  std::string replies;
  std::thread talking([&] {
    send(client.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    shutdown(client.get(), SHUT_WR);
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = recv(client.get(), block.data(), block.size(), 0)) > 0;)
      replies.append(block.data(), count);
  });
  // cpp-httplib ignores SIGPIPE for good, which the programs that other tests start would inherit.
  const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
  converse(connection, embedding_service());
  std::signal(SIGPIPE, on_broken_pipe);
  connection.cut_off();
  talking.join();
  const bool says_nothing = bytes.find("\r\n\r\n", bytes.find_first_not_of("\r\n")) == bytes.npos;
  if (replies.starts_with("HTTP/1.1 5") || !(says_nothing || replies.starts_with("HTTP/1.1 ")))
    std::abort();
}

// The first byte picks the model and the route.
void read_request_body(const std::string& bytes) {
  static server::Service writer = sample_service("gpt"), translator = sample_service("bahdanau");
  const int choice = bytes[0] & 7;
  server::Service& service = choice < 4 ? embedding_service() : choice < 6 ? writer : translator;
  const char* const path = choice / 2 == 1   ? "/v1/embeddings"
                           : choice % 2 == 0 ? "/predict"
                                             : "/explain";
  server::Request request{"POST", path, {}, bytes.substr(1)};
  const server::Reply reply = service.answer(request, [] { return true; });
  if (reply.status >= 500 || !nlohmann::json::accept(reply.body)) std::abort();
  if (reply.status != 200) throw Error(reply.body);
}

}  // namespace

std::vector<FuzzTarget> request_targets() {
  return {
      {"http",
       {("POST /predict?a=%41 HTTP/1.1\r\nHost: [::1]:80\r\nExpect: 100-continue\r\n"
         "Content-Length: 13\r\n\r\n{\"texts\":\"a\"}HEAD / HTTP/1.0\r\nRange: bytes=0-1\r\n\r\n"),
        ("POST /v1/embeddings HTTP/1.1\r\nHost: localhost\r\nOrigin: https://app.example\r\n"
         "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\nc\r\n\"input\":\"a\"}\r\n0\r\n\r\n")},
       read_connection},
      {"requests",
       {R"(0{"texts": ["a", "\u00e9"], "pairs": "b", "prefix": null})",
        R"(1{"text": "great film", "html": true})",
        R"(2{"input": ["a"], "model": "m", "dimensions": 4, "encoding_format": "base64"})",
        R"(4{"texts": ["a"], "max_tokens": 2, "temperature": 0.5, "top_p": 0.9, "top_k": 2, "seed": 1, "chat": false})",
        R"(6{"texts": "abc", "beam": 2, "n_best": 2, "length_penalty": 1, "prefix": "a"})"},
       read_request_body}};
}

}  // namespace heed::testing

#else

std::vector<heed::testing::FuzzTarget> heed::testing::request_targets() { return {}; }

#endif
