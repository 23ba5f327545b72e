// Who may ask: the checks of Host, Origin and the bearer token.
#pragma once

#include "cli/server/messages.h"
#include "cli/server/options.h"

namespace heed::server {

// Whether `host` is an IP address, written without brackets, that only this machine can reach.
bool is_loopback_address(const std::string& host);

class Access {
 public:
  // `is_local` says that the server listens on loopback only. A token, host or origin that no
  // client could send is an error.
  Access(const ServerOptions& options, bool is_local);

  // Refuses what another site's page may have sent.
  void check_site(const Request& request) const;
  void check_token(const Request& request) const;

  // Whether it is another site's that the operator has let in.
  bool is_allowed_origin(const std::string& origin) const;

 private:
  bool is_own_name(const std::string& name) const;

  std::string token_;
  std::vector<std::string> hosts_, origins_;
  bool is_local_;
  bool takes_any_name_;
};

}  // namespace heed::server
