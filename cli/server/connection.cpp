#include "cli/server/connection.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <system_error>

namespace heed::server {
namespace {

// Programs disagree on whether one ends a line, and so on where a request ends.
bool has_bare_line_feed(std::string_view head) {
  for (std::size_t at = 0; (at = head.find('\n', at + 1)) != head.npos;) {
    if (head[at - 1] != '\r') return true;
  }
  return false;
}

}  // namespace

StopSignal::StopSignal() : event_(eventfd(0, EFD_CLOEXEC)) {
  if (event_.get() < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

void StopSignal::raise() {
  is_raised_ = true;
  eventfd_write(event_.get(), 1);
}

Connection::Connection(Descriptor socket, const Limits& limits, const StopSignal& stop)
    : socket_(std::move(socket)), stop_(stop), patience_(limits.seconds) {}

// Whether the socket became ready, or failed.
bool Connection::wait_for(short events, Clock::time_point deadline, bool ends_on_stop) const {
  std::array<pollfd, 2> both{{{socket_.get(), events, 0}, {stop_.descriptor(), POLLIN, 0}}};
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int count = poll(both.data(), ends_on_stop ? 2 : 1, std::max<int>(0, left));
    if (count >= 0 || errno != EINTR) return count > 0 && both[0].revents != 0;
  }
}

// Appends to `received_`, or sets the fault.
bool Connection::receive(Clock::time_point deadline, bool ends_on_stop) {
  received_.erase(0, std::exchange(position_, 0));
  std::array<char, 16 << 10> block;
  while (wait_for(POLLIN, deadline, ends_on_stop)) {
    const ssize_t count = recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) {
      fault_ = Fault::closed;
      return false;
    }
    received_.append(block.data(), count);
    return true;
  }
  fault_ = Fault::too_slow;
  return false;
}

bool Connection::await_request() {
  const Clock::time_point until = Clock::now() + std::chrono::seconds(Limits::idle_seconds);
  // Some clients put a line break after a body.
  while (received_.find_first_not_of("\r\n", position_) == received_.npos) {
    position_ = std::ssize(received_);
    if (Clock::now() > until || !receive(until, true)) return false;
  }
  position_ = static_cast<Index>(received_.find_first_not_of("\r\n", position_));
  waiting_since_ = Clock::now();
  deadline_ = Clock::now() + patience_;
  return true;
}

bool Connection::await_head() {
  constexpr std::string_view blank_line = "\r\n\r\n";
  do {
    const std::string_view head = std::string_view(received_).substr(position_, Limits::head_bytes);
    const std::size_t end = head.find(blank_line);
    if (has_bare_line_feed(head.substr(0, end))) {
      fault_ = Fault::malformed;
      return false;
    }
    if (end != head.npos) {
      allowed_ = static_cast<Index>(end + blank_line.size());
      return true;
    }
    if (std::ssize(head) == Limits::head_bytes) fault_ = Fault::too_long;
  } while (fault_ == Fault::none && receive(deadline_));
  return false;
}

void Connection::drop_headers(bool (*is_unused)(std::string_view name)) {
  const std::string_view head = std::string_view(received_).substr(position_, allowed_);
  std::string kept;
  for (std::size_t at = 0; at < head.size();) {
    const std::string_view line = head.substr(at, head.find('\n', at) + 1 - at);
    const std::size_t colon = line.find(':');
    if (at == 0 || colon == line.npos || !is_unused(line.substr(0, colon))) kept += line;
    at += line.size();
  }
  received_.replace(position_, allowed_, kept);
  allowed_ = std::ssize(kept);
}

Index Connection::read(char* to, Index most) {
  if (fault_ == Fault::none && allowed_ == 0) fault_ = Fault::too_long;
  if (fault_ != Fault::none) return -1;
  if (position_ == std::ssize(received_) && !(flush() && receive(deadline_))) return -1;
  const auto count = static_cast<Index>(received_.copy(to, std::min(most, allowed_), position_));
  position_ += count;
  allowed_ -= count;
  return count;
}

bool Connection::is_client_there() const { return !wait_for(POLLRDHUP, Clock::now()); }

bool Connection::flush() {
  if (unsent_.empty()) return true;
  waiting_since_ = Clock::now();
  const Clock::time_point deadline = Clock::now() + patience_;
  std::string bytes;
  bytes.swap(unsent_);  // So that an idle connection holds no large buffer.
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count =
        send(socket_.get(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if ((errno != EAGAIN && errno != EINTR) || !wait_for(POLLOUT, deadline)) {
      fault_ = Fault::closed;
      return false;
    }
  }
  return true;
}

void Connection::linger() {
  constexpr std::chrono::seconds longest_silence{1};
  shutdown(socket_.get(), SHUT_WR);
  const Clock::time_point until = Clock::now() + patience_;
  while (Clock::now() < until && receive(Clock::now() + longest_silence))
    position_ = std::ssize(received_);
}

void Connection::cut_off() { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace heed::server
