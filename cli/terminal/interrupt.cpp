#include "terminal/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <limits>

namespace heed::cli {
namespace {

std::atomic<int> deferrals = 0;
std::atomic<int> received_signal = 0;
std::atomic<std::time_t> first_received_at = std::numeric_limits<std::time_t>::max() - 1;

void on_interrupt(int signal) {
  // A second Ctrl-C means impatience, but tools such as `timeout` send each signal twice at once.
  const std::time_t now = std::time(nullptr);
  if (received_signal.exchange(signal) == 0) first_received_at = now;
  if (deferrals == 0 || now > first_received_at + 1) _exit(interrupt_exit_code());
}

}  // namespace

void handle_interrupts() {
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
}

void outlive_terminal() { std::signal(SIGHUP, SIG_IGN); }

DeferInterrupts::DeferInterrupts() { ++deferrals; }
DeferInterrupts::~DeferInterrupts() { --deferrals; }

bool is_interrupted() { return received_signal != 0; }

// With no signal here, it was another rank that got one.
int interrupt_exit_code() { return 128 + (is_interrupted() ? received_signal.load() : SIGINT); }

}  // namespace heed::cli
