// The listening socket, and a thread for each of its connections.
#pragma once

#include "cli/server/descriptor.h"
#include "cli/server/service.h"

namespace heed::server {

// The IP address that a server listens on when it is given `host`.
std::string address_of(const std::string& host);

class Listener {
 public:
  // Takes the address, so that one in use is an error before a model is loaded. Clients are still
  // refused.
  Listener(std::string address, int port);

  int port() const { return port_; }  // Never 0.
  std::string url() const;

  // From now on, clients wait for `serve`.
  void listen();
  // Once `should_stop`, which it calls ten times a second, is true, it takes no more connections,
  // and returns when every request that has begun to arrive is answered.
  void serve(Service& service, const std::function<bool()>& should_stop);

 private:
  Descriptor socket_;
  std::string address_;
  int port_ = 0;
};

}  // namespace heed::server
