// The process: its start, and how each kind of failure ends it.
#include <dlfcn.h>
#include <heed/models/catalog.h>
#include <heed/optim/errors.h>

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
