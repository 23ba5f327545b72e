#include "cli/server/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <system_error>

#include <algorithm>
#include "cli/server/http.h"

namespace heed::server {
namespace {

constexpr int milliseconds_between_checks = 100;

void turn_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

[[noreturn]] void throw_cannot_listen(const std::string& host, int port, int code) {
  throw Error("cannot listen on {}, port {}: {}", host, port,
              std::generic_category().message(code));
}

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

AddressList look_up(const std::string& host, int port) {
  addrinfo wanted{}, *found = nullptr;
  wanted.ai_socktype = SOCK_STREAM;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found))
    throw Error("cannot listen on {}: {}", host, gai_strerror(code));
  return {found, freeaddrinfo};
}

// The usual soft limit of 1,024 is there for programs that call select.
void allow_more_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

// The open connections. Only the listening thread touches the list, or closes a socket.
class Clients {
 public:
  explicit Clients(Service& service) : service_(service) {}
  ~Clients() {
    stop_.raise();
    clients_.clear();
  }

  void add(Descriptor socket) {
    const auto open = std::ranges::count(clients_, false, &Client::is_evicted);
    if (open >= service_.limits().connections) evict_one();
    try {
      clients_.emplace_back(std::move(socket), service_, stop_);
    } catch (const std::system_error&) {
      evict_one();  // No thread was to be had, so this client has to try again.
    }
  }

  // Makes room at the cost of the client that has kept the server waiting longest. So no number of
  // slow or idle ones keeps a prompt one out.
  void evict_one() {
    Client* slowest = nullptr;
    Clock::time_point earliest = Clock::time_point::max();
    for (Client& client : clients_) {
      const Clock::time_point since = client.connection.waiting_since();
      if (client.is_evicted || since >= earliest) continue;
      slowest = &client;
      earliest = since;
    }
    if (slowest == nullptr) return;
    slowest->is_evicted = true;
    slowest->connection.cut_off();
  }

  void forget_those_done() {
    clients_.remove_if([](const Client& client) { return client.is_done.load(); });
  }

 private:
  struct Client {
    Client(Descriptor socket, Service& service, const StopSignal& stop)
        : connection(std::move(socket), service.limits(), stop), thread([this, &service] {
            try {
              converse(connection, service);
            } catch (const std::exception&) {
              // Such as for want of memory. It ends this connection, and no other.
            }
            connection.cut_off();
            is_done = true;
          }) {}
    ~Client() { thread.join(); }

    Connection connection;
    std::atomic<bool> is_done = false;
    bool is_evicted = false;
    std::thread thread;
  };

  Service& service_;
  StopSignal stop_;
  std::list<Client> clients_;
};

// Tells whether a client was there.
bool accept_one(const Descriptor& listening, Clients& clients) {
  Descriptor socket(accept4(listening.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket.get() >= 0) {
    turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
    clients.add(std::move(socket));
    return true;
  }
  if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
    clients.evict_one();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));  // For its thread to end.
  }
  return false;
}

}  // namespace

std::string address_of(const std::string& host) {
  // Otherwise it might be ::1, where clients that say 127.0.0.1 would find nothing.
  if (host == "localhost") return "127.0.0.1";
  const AddressList found = look_up(host, 0);
  std::array<char, NI_MAXHOST> address{};
  if (const int code = getnameinfo(found->ai_addr, found->ai_addrlen, address.data(),
                                   address.size(), nullptr, 0, NI_NUMERICHOST))
    throw Error("cannot listen on {}: {}", host, gai_strerror(code));
  return address.data();
}

Listener::Listener(std::string address, int port) : address_(std::move(address)) {
  const AddressList found = look_up(address_, port);
  socket_ = Descriptor(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket_.get() < 0) throw_cannot_listen(address_, port, errno);
  // For a restart. Unlike SO_REUSEPORT, it does not let two servers share a port.
  turn_on(socket_, SOL_SOCKET, SO_REUSEADDR);
  std::array<char, NI_MAXSERV> number{};
  if (bind(socket_.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      getsockname(socket_.get(), found->ai_addr, &found->ai_addrlen) != 0 ||
      getnameinfo(found->ai_addr, found->ai_addrlen, nullptr, 0, number.data(), number.size(),
                  NI_NUMERICSERV) != 0)
    throw_cannot_listen(address_, port, errno);
  port_ = std::stoi(number.data());
}

std::string Listener::url() const {
  const bool is_ipv6 = address_.find(':') != std::string::npos;
  return fmt::format("http://{}:{}", is_ipv6 ? "[" + address_ + "]" : address_, port_);
}

void Listener::listen() {
  if (::listen(socket_.get(), SOMAXCONN) != 0) throw_cannot_listen(address_, port_, errno);
}

void Listener::serve(Service& service, const std::function<bool()>& should_stop) {
  allow_more_descriptors();
  Clients clients(service);
  while (!should_stop()) {
    pollfd waiting{socket_.get(), POLLIN, 0};
    const bool has_client = poll(&waiting, 1, milliseconds_between_checks) > 0;
    clients.forget_those_done();
    if (has_client) accept_one(socket_, clients);
  }
  // Those in the backlog may have sent their requests already.
  for (int left = SOMAXCONN; left > 0 && accept_one(socket_, clients);) --left;
  socket_ = Descriptor();
}

}  // namespace heed::server
