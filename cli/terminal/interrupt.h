// Ctrl-C, and SIGTERM. They end the program at once, except where there is work to save.
#pragma once

namespace heed::cli {

void handle_interrupts();
// For work that ends in files, and so is still of use when the terminal has hung up.
void outlive_terminal();

// While one lives, a first signal only makes `is_interrupted` true.
class DeferInterrupts {
 public:
  DeferInterrupts();
  DeferInterrupts(const DeferInterrupts&) = delete;
  DeferInterrupts& operator=(const DeferInterrupts&) = delete;
  ~DeferInterrupts();
};

bool is_interrupted();
// As a shell reports the signal: 130 for Ctrl-C.
int interrupt_exit_code();

}  // namespace heed::cli
