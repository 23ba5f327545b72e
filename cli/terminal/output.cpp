#include "terminal/output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace heed::cli {
namespace {

// The library's options that have a flag of the same name.
constexpr std::array options_with_flags{
    "balance",      "beam",           "chat",      "data",           "encoding",
    "epochs",       "exact_labels",   "freeze",    "init",           "int8",
    "label_column", "length_penalty", "lines",     "max_tokens",     "min_probability",
    "multi_label",  "n_best",         "no_header", "overwrite",      "pair_column",
    "pairs",        "prefix",         "prune",     "replace_labels", "resume",
    "source",       "stop",           "target",    "task",           "temperature",
    "test",         "text_column",    "top",       "top_k",          "top_p",
    "unlabelled",   "validation",     "vectors"};

bool is_silent = false;

// Returns 0, or else the system's error code.
int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {  // Another program made the pipe or terminal non-blocking.
      pollfd waiting{descriptor, POLLOUT, 0};
      poll(&waiting, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

void guard_standard_streams() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Or else the next file to be opened would take a closed stream's number, and get its messages.
  // Opened the wrong way round, each still fails as a closed one does.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void fall_silent() { is_silent = true; }

bool write_message(std::string_view text) {
  return is_silent || write_all(STDERR_FILENO, text) == 0;
}

void write_result(std::string_view text) {
  const int error = is_silent ? 0 : write_all(STDOUT_FILENO, text);
  if (error == 0) return;
  const std::string message =
      "cannot write to standard output: " + std::generic_category().message(error);
  if (error == EPIPE) throw ReaderGone(message);
  throw Error(message);
}

void print_json(const Json& json) {
  write_result(json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

bool is_terminal(std::FILE* stream) {
  const char* term = std::getenv("TERM");
  return isatty(fileno(stream)) == 1 && (term == nullptr || std::string_view(term) != "dumb");
}

std::string with_flags(std::string message) {
  const auto replace = [&](std::string_view option, std::string flag) {
    std::ranges::replace(flag, '_', '-');
    const std::string named = fmt::format("`{}`", option);
    for (std::size_t at = 0; (at = message.find(named, at)) != std::string::npos;)
      message.replace(at, named.size(), "--" + flag);
  };
  replace("folder", "out");
  replace("settings", "set");
  for (const char* option : options_with_flags) replace(option, option);
  return message;
}

}  // namespace heed::cli
