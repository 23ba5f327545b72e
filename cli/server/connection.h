// One client's socket, on which every wait has a deadline and every read a limit.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>

#include "cli/server/descriptor.h"
#include "cli/server/options.h"

namespace heed::server {

using Clock = std::chrono::steady_clock;

// Tells every connection that the server is stopping.
class StopSignal {
 public:
  StopSignal();
  void raise();
  bool is_raised() const { return is_raised_; }
  int descriptor() const { return event_.get(); }  // Readable once it is raised.

 private:
  Descriptor event_;
  std::atomic<bool> is_raised_ = false;
};

// One thread uses it, but any may call `waiting_since` and `cut_off`.
class Connection {
 public:
  // Why reading has ended for good.
  enum class Fault { none, closed, too_slow, too_long, malformed };

  Connection(Descriptor socket, const Limits& limits, const StopSignal& stop);

  // Waits for a request's first byte, and starts its deadline. False if the client has left or
  // stayed idle, or if the server is stopping.
  bool await_request();
  // Waits for the request line and all headers, and then lets `read` give just those. False after
  // a fault.
  bool await_head();
  // Takes headers out of the head that has not been read yet.
  void drop_headers(bool (*is_unused)(std::string_view name));
  // From now on, `read` gives at most so many bytes.
  void allow(Index bytes) { allowed_ = bytes; }
  // As recv does. It first sends what was written.
  Index read(char* to, Index most);
  Fault fault() const { return fault_; }

  // The request is whole, and the client now waits for the server.
  void start_work() { waiting_since_ = Clock::time_point::max(); }
  bool is_client_there() const;
  bool is_stopping() const { return stop_.is_raised(); }

  void write(std::string_view bytes) { unsent_ += bytes; }
  // Sends what was written, with a deadline of its own.
  bool flush();
  // Ends the conversation. Closing a socket that has unread bytes would destroy the reply on its
  // way, so it discards what the client still sends.
  void linger();

  // Since when it has waited for its client; the end of time while it is at work.
  Clock::time_point waiting_since() const { return waiting_since_; }
  // Ends any wait, and fails all later ones.
  void cut_off();

 private:
  bool wait_for(short events, Clock::time_point deadline, bool ends_on_stop = false) const;
  bool receive(Clock::time_point deadline, bool ends_on_stop = false);

  Descriptor socket_;
  const StopSignal& stop_;
  const std::chrono::seconds patience_;
  std::atomic<Clock::time_point> waiting_since_ = Clock::now();
  Clock::time_point deadline_;
  std::string received_, unsent_;
  Index position_ = 0;  // In `received_`.
  Index allowed_ = 0;
  Fault fault_ = Fault::none;
};

}  // namespace heed::server
