// Ctrl-C. It ends the program at once, except where files are being written.
#pragma once

#include <exception>

namespace heed::cli {

inline constexpr int exit_interrupted = 130;

class Interrupted : public std::exception {};

void handle_interrupts();

// While one lives, a first Ctrl-C waits for `check_interrupt`, so that the work can tidy up.
class DeferInterrupts {
 public:
  DeferInterrupts();
  DeferInterrupts(const DeferInterrupts&) = delete;
  DeferInterrupts& operator=(const DeferInterrupts&) = delete;
  ~DeferInterrupts();
};

// Throws Interrupted if Ctrl-C has been pressed.
void check_interrupt();

}  // namespace heed::cli
