#include "cli/server/service.h"

#include <algorithm>
#include <array>

namespace heed::server {
namespace {

struct Route {
  std::string_view method, path;
  Reply (*answer)(Call&);
  bool needs_token = true;
};

constexpr std::array routes{Route{"POST", "/predict", predict},
                            Route{"POST", "/explain", explain},
                            Route{"POST", "/v1/embeddings", openai_embeddings},
                            Route{"GET", "/v1/models", openai_models},
                            Route{"GET", "/info", info},
                            Route{"GET", "/health", health, false},
                            Route{"GET", "/", page, false}};

const Route* find_route(const Request& request) {
  const auto found = std::ranges::find(routes, request.path, &Route::path);
  return found == routes.end() ? nullptr : &*found;
}

Refusal no_such_route() {
  std::string all;
  for (const Route& route : routes)
    all += fmt::format("{}{} {}", all.empty() ? "" : ", ", route.method, route.path);
  return {404, "there is no such route; the routes are {}", all};
}

// A browser asks this before it lets an allowed site's page send a token or JSON.
Reply preflight_reply(const Route& route) {
  return {.status = 200,
          .body = "{}",
          .headers = {{"Access-Control-Allow-Methods", std::string(route.method)},
                      {"Access-Control-Allow-Headers", "Authorization, *"},
                      {"Access-Control-Max-Age", "600"}}};
}

}  // namespace

Service::Service(models::Model model, std::string name, Access access, const ServerOptions& options)
    : access_(std::move(access)),
      served_(std::move(model), std::move(name), options.limits),
      log_(options.log) {}

std::optional<Reply> Service::screen(const Request& head) const {
  try {
    access_.check_site(head);
    const Route* const route = find_route(head);
    if (route == nullptr) return no_such_route().reply();
    if (head.method == "OPTIONS" && head.header("origin")) return preflight_reply(*route);
    if (route->needs_token) access_.check_token(head);
    if (route->method == (head.method == "HEAD" ? "GET" : head.method)) return std::nullopt;
    Reply reply = Refusal(405, "{} takes {}", route->path, route->method).reply();
    reply.headers["Allow"] = route->method;
    return reply;
  } catch (const Refusal& refusal) {
    return refusal.reply();
  }
}

Reply Service::answer(Request& request, const std::function<bool()>& is_wanted) {
  try {
    Call call{served_, std::move(request.body), is_wanted};
    return find_route(request)->answer(call);
  } catch (const Refusal& refusal) {
    return refusal.reply();
  } catch (const Error& error) {
    return Refusal(400, "{}", error.what()).reply();
  } catch (const std::bad_alloc&) {
    return Refusal(503, "the server is out of memory").reply();
  } catch (const std::exception& error) {
    return Refusal(500, "the server failed: {}", error.what()).reply();
  }
}

void Service::finish(const Request& request, Reply& reply,
                     std::chrono::duration<double> taken) const {
  reply.headers.insert({{"X-Content-Type-Options", "nosniff"},
                        {"Cache-Control", "no-store"},
                        {"Cross-Origin-Resource-Policy", "same-origin"},
                        {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"}});
  if (const auto origin = request.header("origin"); origin && access_.is_allowed_origin(*origin))
    reply.headers["Access-Control-Allow-Origin"] = *origin;
  if (!log_) return;
  const Route* const route = find_route(request);  // Any other path might be a user's text.
  log_(fmt::format("{} {} {:.1f} ms", reply.status, route != nullptr ? route->path : "-",
                   1000 * taken.count()));
}

}  // namespace heed::server
