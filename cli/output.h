// Results go to standard output, and messages to standard error.
#pragma once

#include <fmt/format.h>
#include <heed/core/error.h>

#include <cstdint>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heed::cli {

using Json = nlohmann::ordered_json;
using Table = std::vector<std::vector<std::string>>;

// Standard output is a pipe that nothing reads any more, as after `| head`.
class ReaderGone : public Error {
 public:
  using Error::Error;
};

// Makes a closed or full stream an error of the write, and never the end of the process.
void guard_standard_streams();

// From now on this process prints nothing, as on every rank but 0.
void fall_silent();
// Tells whether it was written. A message that is lost stops no work.
bool write_message(std::string_view text);

// Throws if standard output cannot take it, as on a full disk.
void write_result(std::string_view text);
void print_json(const Json& json);
// The first column to the left, and the others to the right.
void print_table(const Table& table);

template <class... Args>
void print_line(fmt::format_string<Args...> format, Args&&... args) {
  write_result(fmt::format(format, std::forward<Args>(args)...) + "\n");
}

template <class... Args>
void note(fmt::format_string<Args...> format, Args&&... args) {
  write_message(fmt::format(format, std::forward<Args>(args)...) + "\n");
}

// Whether `stream` is a terminal that understands escape codes.
bool is_terminal(std::FILE* stream);
// Control characters spelt out, so that users' text stays on its line and cannot steer a terminal.
std::string printable(std::string_view text);
// At most `letters` characters of UTF-8, and then an ellipsis.
std::string shortened(std::string_view text, std::size_t letters);
// Printable, and short enough for a table.
std::string short_label(std::string_view label);
// As in 22,500.
std::string grouped(std::int64_t number);
// As in "1 example" or "22,500 examples".
std::string counted(std::int64_t number, std::string_view noun);
// As in 90.52%.
std::string percent(double share);
// As in 45s, 3m05s or 1h02m.
std::string duration(double seconds);
// To milliseconds, for JSON.
double rounded(double seconds);

void start_clock();
double seconds_since_start();

}  // namespace heed::cli
