// What the operator of a server chooses.
#pragma once

#include <heed/core/dtype.h>

#include <functional>
#include <string>
#include <vector>

namespace heed::server {

struct Limits {
  // Of one request:
  Index body_bytes = 4 << 20;
  Index texts = 2048;
  Index text_bytes = 100'000;
  Index tokens = 1024;  // That a language model writes for one text.
  Index seconds = 30;   // To send it, and again to take its reply.
  // Of all clients together:
  Index queue = 8192;  // Texts that wait.
  Index connections = 1000;

  static constexpr Index head_bytes = 16 << 10;
  static constexpr Index beam = 64;
  static constexpr Index prefix_bytes = 4000;
  static constexpr Index stops = 16, stop_bytes = 200;
  // An explanation's work and size grow with the square of the text's length.
  static constexpr Index explained_bytes = 4000;
  // Longer than the minute for which proxies keep a connection.
  static constexpr Index idle_seconds = 75;
};

struct ServerOptions {
  std::string host = "127.0.0.1";
  int port = 8000;         // 0 for any free one.
  std::string token = {};  // If empty, none is asked for.
  std::vector<std::string> allowed_hosts = {};
  std::vector<std::string> allowed_origins = {};
  Limits limits = {};
  // Gets a line for each request, from any thread. It holds nothing that the client wrote.
  std::function<void(const std::string&)> log = {};
};

}  // namespace heed::server
