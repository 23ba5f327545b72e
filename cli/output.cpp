#include "output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace heed::cli {
namespace {

std::chrono::steady_clock::time_point start_time;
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

void print_table(const Table& table) {
  // fmt knows that a Chinese character takes two columns, and shows it in how much it pads.
  const auto columns_of = [](const std::string& cell) {
    return 2 * cell.size() - fmt::formatted_size("{:{}}", cell, cell.size());
  };
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], columns_of(row[i]));
  }
  for (const auto& row : table) {
    std::string line = fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) line += fmt::format("  {:>{}}", row[i], widths[i]);
    print_line("{}", line);
  }
}

bool is_terminal(std::FILE* stream) {
  const char* term = std::getenv("TERM");
  return isatty(fileno(stream)) == 1 && (term == nullptr || std::string_view(term) != "dumb");
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto code = static_cast<unsigned char>(text[i]);
    const auto next = i + 1 < text.size() ? static_cast<unsigned char>(text[i + 1]) : 0;
    if (code == 0xc2 && next >= 0x80 && next < 0xa0) {  // U+0080 to U+009F
      result += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      result +=
          code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, text[i]);
    }
  }
  return result;
}

std::string shortened(std::string_view text, std::size_t letters) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool starts_letter = (static_cast<unsigned char>(text[i]) & 0xc0) != 0x80;
    if (starts_letter && letters-- == 0) return std::string(text.substr(0, i)) + "…";
  }
  return std::string(text);
}

std::string short_label(std::string_view label) { return printable(shortened(label, 40)); }

std::string counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string percent(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string grouped(std::int64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string duration(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

double rounded(double seconds) { return std::round(seconds * 1000) / 1000; }

void start_clock() { start_time = std::chrono::steady_clock::now(); }

double seconds_since_start() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
}

}  // namespace heed::cli
