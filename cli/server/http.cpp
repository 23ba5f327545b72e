// cpp-httplib parses requests and formats replies. Its own sockets and pool are not used: there a
// few slow clients take all the threads, and a line or a chunked body may be of any length.
#include "cli/server/http.h"

#include <httplib.h>

#include <charconv>
#include <limits>
#include <set>

namespace heed::server {
namespace {

// Versions of the library differ in which of these they have, so none says `override`.
// NOLINTBEGIN(modernize-use-override)
struct ConnectionStream final : httplib::Stream {
  explicit ConnectionStream(Connection& its_connection) : connection(its_connection) {}

  ssize_t read(char* to, size_t most) { return connection.read(to, static_cast<Index>(most)); }
  ssize_t write(const char* bytes, size_t count) {
    connection.write({bytes, count});
    return static_cast<ssize_t>(count);
  }
  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  socket_t socket() const { return INVALID_SOCKET; }
  time_t duration() const { return 0; }

  Connection& connection;
};
// NOLINTEND(modernize-use-override)

// Later versions also take the two ends' addresses.
template <class Base>
struct RequestProcessor : Base {
  bool process(httplib::Stream& stream, bool& closes,
               const std::function<void(httplib::Request&)>& on_head) {
    if constexpr (requires { this->process_request(stream, false, closes, on_head); }) {
      return this->process_request(stream, false, closes, on_head);
    } else {
      return this->process_request(stream, "", 0, "", 0, false, closes, on_head);
    }
  }
};

// The library never sees these. It would send parts of a reply, compress one at great cost, or
// refuse a request for a long cookie or an odd Accept.
bool is_unused_header(std::string_view name) {
  static const std::set<std::string> used{"authorization",  "connection",       "content-encoding",
                                          "content-length", "expect",           "host",
                                          "origin",         "transfer-encoding"};
  // A name with spaces stays, to be refused.
  return !used.contains(lower_case(std::string(name))) && name.find_first_of(" \t") == name.npos;
}

Refusal body_too_large(const Limits& limits) {
  return {413, "the body has over {} bytes, which is the limit", limits.body_bytes};
}

Refusal too_slow(const Limits& limits) {
  return {408, "the request did not arrive within {} seconds", limits.seconds};
}

Refusal head_refusal(Connection::Fault fault, const Limits& limits) {
  if (fault == Connection::Fault::too_slow) return too_slow(limits);
  if (fault == Connection::Fault::malformed) return {400, "the request's lines must end in CR LF"};
  return {431, "the headers have over {} bytes, which is the limit", Limits::head_bytes};
}

// Whether it has a body. It refuses one whose end is in doubt, or that is too large.
bool check_framing(const Request& head, const Limits& limits) {
  for (const auto& header : head.headers) {
    if (header.first.find_first_of(" \t") != std::string::npos)
      throw Refusal(400, "a header's name must have no spaces");
  }
  if (lower_case(head.header("content-encoding").value_or("identity")) != "identity")
    throw Refusal(415, "the body must not be compressed");
  const std::optional<std::string> stated = head.header("content-length");
  if (const auto coding = head.header("transfer-encoding")) {
    if (stated || lower_case(*coding) != "chunked")
      throw Refusal(400, "Transfer-Encoding must be chunked, and excludes Content-Length");
    return true;
  }
  if (!stated) return false;
  if (stated->empty() || stated->find_first_not_of("0123456789") != stated->npos)
    throw Refusal(400, "Content-Length must be one whole number");
  Index length = std::numeric_limits<Index>::max();  // Which one that overflows leaves it at.
  std::from_chars(stated->data(), stated->data() + stated->size(), length);
  if (length > limits.body_bytes) throw body_too_large(limits);
  return length > 0;
}

class Conversation {
 public:
  Conversation(Connection& connection, Service& service)
      : connection_(connection), service_(service), limits_(service.limits()) {
    using Handled = httplib::Server::HandlerResponse;
    library_.set_payload_max_length(std::numeric_limits<std::size_t>::max());
    library_.set_pre_routing_handler([this](const httplib::Request&, httplib::Response& response) {
      if (!now_.refusal && now_.has_unread_body && now_.request.method == "POST")
        return Handled::Unhandled;
      respond(response);
      return Handled::Handled;
    });
    library_.Post("/", [this](const httplib::Request&, httplib::Response& response,
                              const httplib::ContentReader& reader) {
      read_body(reader);
      respond(response);
    });
    library_.set_error_handler(
        httplib::Server::Handler([this](const httplib::Request&, httplib::Response& response) {
          if (now_.has_reply) return;
          now_.has_unread_body = true;
          now_.refusal = Refusal(response.status, "the request is not valid HTTP/1.1").reply();
          respond(response);
        }));
    library_.set_post_routing_handler([this](const httplib::Request&, httplib::Response& response) {
      now_.closes |= now_.has_unread_body || connection_.is_stopping();
      for (const char* name : {"Connection", "Keep-Alive", "Accept-Ranges"})
        response.headers.erase(name);
      response.set_header("Connection", now_.closes ? "close" : "keep-alive");
    });
  }

  // Tells whether another request may follow.
  bool exchange() {
    now_ = {};
    if (!connection_.await_head()) return refuse_head();
    connection_.drop_headers(is_unused_header);
    ConnectionStream stream(connection_);
    library_.process(stream, now_.closes, [this](httplib::Request& head) { take_head(head); });
    return connection_.flush() && now_.has_reply && !now_.closes;
  }

 private:
  // One request and its reply.
  struct Exchange {
    Clock::time_point start = Clock::now();
    Request request;
    std::optional<Reply> refusal;
    bool has_unread_body = false, has_reply = false, closes = false;
  };

  // The library has seen nothing of this request.
  bool refuse_head() {
    const Connection::Fault fault = connection_.fault();
    if (fault == Connection::Fault::closed) return false;
    Reply reply = head_refusal(fault, limits_).reply();
    service_.finish(now_.request, reply, Clock::now() - now_.start);
    connection_.write(fmt::format(
        "HTTP/1.1 {} Refused\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n",
        reply.status, reply.type, reply.body.size()));
    for (const auto& [name, value] : reply.headers)
      connection_.write(fmt::format("{}: {}\r\n", name, value));
    connection_.write("\r\n" + reply.body);
    connection_.flush();
    return false;
  }

  void take_head(httplib::Request& head) {
    Request& request = now_.request = {head.method, head.path};
    for (const auto& [name, value] : head.headers) {
      const auto [place, is_new] = request.headers.emplace(lower_case(name), value);
      if (!is_new) place->second += ", " + value;
    }
    now_.closes |= lower_case(request.header("connection").value_or("")) == "close";
    now_.refusal = service_.screen(request);
    try {
      now_.has_unread_body = true;
      if (head.version != "HTTP/1.0" && !request.header("host"))
        throw Refusal(400, "the request lacks a Host header");
      now_.has_unread_body = check_framing(request, limits_);
    } catch (const Refusal& refusal) {
      if (!now_.refusal) now_.refusal = refusal.reply();
    }
    // The library is left only the body to read.
    head.path = "/";
    head.headers.erase("Content-Encoding");
    if (now_.refusal) head.headers.erase("Expect");
    // Or else later versions would look for a POST's body in the next request.
    if (!now_.has_unread_body && !request.header("content-length"))
      head.set_header("Content-Length", "0");
  }

  void read_body(const httplib::ContentReader& reader) {
    std::string& body = now_.request.body;
    bool fits = true;
    connection_.allow(2 * limits_.body_bytes + Limits::head_bytes);  // With the chunks' sizes.
    const bool is_whole = reader([&](const char* bytes, std::size_t count) {
      fits = static_cast<Index>(body.size() + count) <= limits_.body_bytes;
      if (fits) body.append(bytes, count);
      return fits;
    });
    connection_.allow(0);
    const Connection::Fault fault = connection_.fault();
    if (!fits || fault == Connection::Fault::too_long) {
      now_.refusal = body_too_large(limits_).reply();
    } else if (fault == Connection::Fault::too_slow) {
      now_.refusal = too_slow(limits_).reply();
    } else if (!is_whole || fault != Connection::Fault::none) {
      now_.refusal = Refusal(400, "the body is cut short, or its chunks are malformed").reply();
    } else {
      now_.has_unread_body = false;
    }
  }

  void respond(httplib::Response& response) {
    connection_.start_work();
    Reply reply = now_.refusal ? std::move(*now_.refusal) : service_.answer(now_.request, [this] {
      return connection_.is_client_there();
    });
    service_.finish(now_.request, reply, Clock::now() - now_.start);
    now_.has_reply = true;
    response.status = reply.status;
    response.body = std::move(reply.body);
    response.set_header("Content-Type", reply.type);
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  }

  Connection& connection_;
  Service& service_;
  const Limits& limits_;
  RequestProcessor<httplib::Server> library_;
  Exchange now_;
};

}  // namespace

void converse(Connection& connection, Service& service) {
  // A route is a std::regex, and libstdc++ fills a shared table without a lock as it compiles one.
  static std::mutex one_at_a_time;
  std::unique_lock setting_up(one_at_a_time);
  Conversation conversation(connection, service);
  setting_up.unlock();
  while (connection.await_request()) {
    if (!conversation.exchange()) return connection.linger();
  }
}

}  // namespace heed::server
