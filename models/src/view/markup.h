// Markup. Whatever is not already Html is escaped on its way in, so users' text stays text.
#pragma once

#include <fmt/format.h>
#include <heed/models/display.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace heed::models::view {

struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

std::string escaped(std::string_view text);

template <class T>
auto as_markup(const T& value) {
  if constexpr (std::is_same_v<T, Html>) {
    return value.markup;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return escaped(value);
  }
}

// html("<b>{}</b>", "1 < 2") is <b>1 &lt; 2</b>.
template <class... Args>
Html html(fmt::format_string<decltype(as_markup(std::declval<Args>()))...> format,
          const Args&... args) {
  return {fmt::format(format, as_markup(args)...)};
}

Html markup_of(const Chart& chart);
Html markup_of(const HeatMap& map);

}  // namespace heed::models::view
