// The process: its start, and how each kind of failure ends it.
#include <dlfcn.h>
#include <heed/models/catalog.h>
#include <heed/optim/errors.h>
#include <unistd.h>

#include <csignal>

#include "flags/command_line.h"
#include "program.h"
#include "terminal/interrupt.h"
#include "terminal/output.h"

namespace heed::cli {
namespace {

constexpr int exit_error = 1;
constexpr int exit_reader_gone = 128 + SIGPIPE;  // As a shell reports it of any other filter.

// OpenBLAS starts a pool as it loads, which heed never uses, and which takes every other core for
// the first tenth of a second. This is how OpenBLAS itself ends that pool before a fork.
void stop_openblas_pool() {
  if (void* const stop = dlsym(RTLD_DEFAULT, "blas_thread_shutdown_"))
    reinterpret_cast<int (*)()>(stop)();
}

// int8 weights are mapped. The library notices between products that their file has changed, but
// cp first truncates it, and a product that is under way then faults.
void report_truncated_files() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int signal, siginfo_t* cause, void* /*context*/) {
    if (cause->si_code == BUS_ADRERR) {
      write_message("heed: a model's file was written over while it was in use; load it again\n");
      _exit(exit_error);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  sigaction(SIGBUS, &action, nullptr);
}

int report_failure(std::string_view message, int code) {
  note("heed: {}", printable(with_flags(std::string(message))));
  return code;
}

}  // namespace

int run_program(int argc, char** argv) {
  try {
    stop_openblas_pool();
    guard_standard_streams();
    handle_interrupts();
    report_truncated_files();
    return CommandLine().run(argc, argv);
  } catch (const heed::optim::Interrupted&) {
    return report_failure("interrupted", interrupt_exit_code());
  } catch (const ReaderGone&) {
    return exit_reader_gone;
  } catch (const UsageError& error) {
    return report_failure(error.what(), exit_usage);
  } catch (const heed::models::SettingError& error) {
    return report_failure(error.what(), exit_usage);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory", exit_error);
  } catch (const std::exception& error) {
    return report_failure(error.what(), exit_error);
  }
}

}  // namespace heed::cli

int main(int argc, char** argv) { return heed::cli::run_program(argc, argv); }
