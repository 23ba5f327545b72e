#include "commands/commands.h"

#ifdef HEED_HAS_SERVER

#include <malloc.h>

#include <cstdlib>

#include "server/listener.h"
#include "terminal/interrupt.h"
#include "terminal/output.h"

namespace heed::cli {
namespace {

// A flag would show it to every user of the machine.
std::string token_from_environment() {
  const char* const token = std::getenv("HEED_TOKEN");
  if (token != nullptr && *token == '\0')
    throw UsageError("HEED_TOKEN is set, but empty; give it a token, or unset it");
  return token != nullptr ? token : "";
}

// Clients are not told where a folder lies.
std::string public_name(const std::string& folder) {
  std::error_code absent;
  const std::filesystem::path path = std::filesystem::canonical(folder, absent);
  return absent ? folder : path.filename().string();
}

// Left to itself, glibc keeps room for the largest body yet in each of its many arenas.
void return_large_blocks() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 512 << 10);
  mallopt(M_TRIM_THRESHOLD, 1 << 20);
#endif
}

server::Access access_to(const std::string& address, const server::ServerOptions& options,
                         bool may_be_open) {
  const bool is_local = server::is_loopback_address(address);
  if (!is_local && options.token.empty() && !may_be_open) {
    throw UsageError(
        "other machines can reach {}, so set HEED_TOKEN to a secret that clients must send, or add "
        "--allow-no-token",
        options.host);
  }
  try {
    return {options, is_local};
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

void serve(const Arguments& arguments) {
  server::ServerOptions options = arguments.serving;
  options.token = token_from_environment();
  if (arguments.logs) options.log = [](const std::string& line) { note("{}", line); };
  const std::string address = server::address_of(options.host);
  server::Access access = access_to(address, options, arguments.allow_no_token);
  server::Listener listener(address, options.port);
  const std::string name = public_name(arguments.folder);
  server::Service service(open_model(arguments), name, std::move(access), options);

  return_large_blocks();
  const DeferInterrupts until_answered;
  listener.listen();
  note("Serving {} at {}{}", printable(name), listener.url(),
       options.token.empty() ? "" : ", to clients with the token");
  if (arguments.json)
    print_json({{"url", listener.url()}, {"host", address}, {"port", listener.port()}});
  listener.serve(service, [&] {
    if (!service.fault().empty()) return true;
    if (!is_interrupted()) return false;
    note("Stopping, once the requests in flight are answered");
    return true;
  });
  if (!service.fault().empty()) throw Error(service.fault());
}

}  // namespace heed::cli

#else

void heed::cli::serve(const Arguments& /*arguments*/) {
  throw Error(
      "this heed was built without its server; install libcpp-httplib-dev and build heed with "
      "-DHEED_WITH_SERVER=ON");
}

#endif
