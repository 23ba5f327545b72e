// From a request to its reply: who may ask, and which route answers.
#pragma once

#include "cli/server/access.h"
#include "cli/server/routes.h"

namespace heed::server {

// Any number of threads may use one at once.
class Service {
 public:
  // `name` is what clients are told that the model is called.
  Service(models::Model model, std::string name, Access access, const ServerOptions& options);

  const Limits& limits() const { return served_.limits; }
  // Why the model no longer works, as when its mapped file is written over. Empty while it does.
  std::string fault() const { return served_.batcher.fault(); }

  // The reply to a request that need not or must not have its body read, such as one without the
  // token. Nothing if it should go on to `answer`.
  std::optional<Reply> screen(const Request& head) const;
  // For a request that has passed `screen`. It takes the body. `is_wanted` says whether the client
  // still waits.
  Reply answer(Request& request, const std::function<bool()>& is_wanted);
  // Gives any reply the headers that all have, and logs it.
  void finish(const Request& request, Reply& reply, std::chrono::duration<double> taken) const;

 private:
  Access access_;
  Served served_;
  std::function<void(const std::string&)> log_;
};

}  // namespace heed::server
