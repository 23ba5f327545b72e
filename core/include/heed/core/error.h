// The one exception type.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace heed {

/// Everything heed throws, in every build type. The message names the op or file, then the
/// offending values. A call that is refused changes nothing.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}

  template <class First, class... Rest>
  Error(fmt::format_string<const First&, const Rest&...> format, const First& first,
        const Rest&... rest)
      : std::runtime_error(fmt::format(format, first, rest...)) {}
};

namespace detail {

/// Lets fmt print any heed type that has a `to_string`.
struct ToStringFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

  template <class T>
  auto format(const T& value, fmt::format_context& context) const {
    // fmt 9's format_to would compile all of its formatting code again in every user's file.
    auto out = context.out();
    for (const char byte : to_string(value)) *out++ = byte;
    return out;
  }
};

}  // namespace detail
}  // namespace heed
