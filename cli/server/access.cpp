#include "cli/server/access.h"

#include <arpa/inet.h>

#include <algorithm>

namespace heed::server {
namespace {

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

// Of NAME[:PORT] or [IPv6][:PORT] in lower case. Empty for anything else.
std::string host_name(const std::string& authority) {
  const std::size_t colon = authority.rfind(':');
  const bool has_port = colon != authority.npos &&
                        authority.find_first_not_of("0123456789", colon + 1) == authority.npos;
  const std::string name = has_port ? authority.substr(0, colon) : authority;
  if (name.starts_with('[') && name.ends_with(']')) {
    const std::string address = name.substr(1, name.size() - 2);
    return is_ip_address(address) ? address : "";
  }
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == name.npos ? name : "";
}

// In a time that depends only on the length of `given`, so that it tells nothing of the secret.
bool equals_secret(std::string_view given, std::string_view secret) {
  volatile std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference = difference | static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

}  // namespace

bool is_loopback_address(const std::string& host) {
  if (in_addr address{}; inet_pton(AF_INET, host.c_str(), &address) == 1)
    return ntohl(address.s_addr) >> 24 == 127;
  in6_addr address{};
  return inet_pton(AF_INET6, host.c_str(), &address) == 1 && IN6_IS_ADDR_LOOPBACK(&address);
}

Access::Access(const ServerOptions& options, bool is_local)
    : token_(options.token),
      hosts_{"localhost", lower_case(options.host)},
      is_local_(is_local),
      // Such a server is reached by names that it cannot know, and no other site has its token.
      takes_any_name_(!is_local && !token_.empty() && options.allowed_hosts.empty()) {
  // Older cpp-httplib decodes %41 in a header.
  if (std::ranges::any_of(token_, [](char c) { return c <= ' ' || c > '~' || c == '%'; }))
    throw Error("the token must be printable ASCII, without spaces or %");
  for (const std::string& host : options.allowed_hosts) {
    hosts_.push_back(is_ip_address(host) ? lower_case(host) : host_name(lower_case(host)));
    if (hosts_.back().empty())
      throw Error("an allowed host is a name such as models.example.com, not '{}'", host);
  }
  for (const std::string& given : options.allowed_origins) {
    std::string origin = lower_case(given);
    if (origin.ends_with('/')) origin.pop_back();
    const std::size_t scheme = origin.find("://");
    if (scheme == origin.npos || host_name(origin.substr(scheme + 3)).empty())
      throw Error("an allowed origin is one such as https://app.example.com, not '{}'", given);
    origins_.push_back(origin);
  }
}

// Another site can point a name of its own at this server (DNS rebinding), but no address.
bool Access::is_own_name(const std::string& name) const {
  if (name.empty()) return false;
  return takes_any_name_ || std::ranges::count(hosts_, name) > 0 ||
         (is_local_ ? is_loopback_address(name) : is_ip_address(name));
}

bool Access::is_allowed_origin(const std::string& origin) const {
  return std::ranges::count(origins_, lower_case(origin)) > 0;
}

void Access::check_site(const Request& request) const {
  const std::string host = lower_case(request.header("host").value_or("localhost"));
  if (!is_own_name(host_name(host)))
    throw Refusal(403, "the Host header does not name this server; its --allow-host adds a name");
  const std::optional<std::string> origin = request.header("origin");
  if (!origin || is_allowed_origin(*origin)) return;
  if (const std::string site = lower_case(*origin);
      site != "http://" + host && site != "https://" + host)
    throw Refusal(403, "this server answers no other site's pages; its --allow-origin adds a site");
}

void Access::check_token(const Request& request) const {
  if (token_.empty()) return;
  constexpr std::string_view scheme = "bearer ";
  const std::string given = request.header("authorization").value_or("");
  if (lower_case(given.substr(0, scheme.size())) != scheme)
    throw Refusal(401, "this server needs a token, as the header Authorization: Bearer TOKEN");
  if (!equals_secret(std::string_view(given).substr(scheme.size()), token_))
    throw Refusal(401, "the token is wrong");
}

}  // namespace heed::server
