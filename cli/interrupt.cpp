#include "interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace heed::cli {
namespace {

std::atomic<int> deferrals = 0;
std::atomic<bool> pressed = false;

void on_interrupt(int) {
  if (pressed.exchange(true) || deferrals == 0) _exit(exit_interrupted);
}

}  // namespace

void handle_interrupts() { std::signal(SIGINT, on_interrupt); }

DeferInterrupts::DeferInterrupts() { ++deferrals; }
DeferInterrupts::~DeferInterrupts() { --deferrals; }

void check_interrupt() {
  if (pressed) throw Interrupted();
}

}  // namespace heed::cli
