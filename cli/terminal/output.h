// Results go to standard output, and messages to standard error.
#pragma once

#include <fmt/format.h>
#include <heed/core/error.h>
#include <heed/models/detail/drawing.h>
#include <heed/models/detail/format.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace heed::cli {

using Json = nlohmann::ordered_json;
using detail::counted, detail::grouped, detail::printable, detail::shortened;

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
// A message of the library, with a flag in place of each option that it names in backticks.
std::string with_flags(std::string message);

}  // namespace heed::cli
