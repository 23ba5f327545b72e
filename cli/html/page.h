// What a task has to show, as one self-contained file.
#pragma once

#include <fmt/format.h>
#include <heed/models/display.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>

namespace heed::cli {

// Markup. Whatever is not already Html is escaped on its way in, so users' text stays
// text.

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

// The page has no script, and forbids loading anything.
void write_page(const std::filesystem::path& path, const models::Page& page);

bool has_highlights(const models::Page& page);

Html markup_of(const models::Chart& chart);
Html markup_of(const models::HeatMap& map);

}  // namespace heed::cli
