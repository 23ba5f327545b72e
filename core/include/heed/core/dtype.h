#pragma once

#include <heed/core/error.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

namespace heed {

/// The type of every size, position and token id.
using Index = std::int64_t;

enum class DType : std::uint8_t { f32, f64, i64, boolean };

/// The C++ types that a tensor stores.
template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::int64_t> || std::same_as<T, bool>;

/// Any built-in number, `bool` included.
template <class T>
concept Number = std::is_arithmetic_v<T>;

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, float>    ? DType::f32
                                  : std::same_as<T, double> ? DType::f64
                                  : std::same_as<T, bool>   ? DType::boolean
                                                            : DType::i64;

constexpr bool is_floating(DType dtype) { return dtype == DType::f32 || dtype == DType::f64; }

/// Bytes per element.
constexpr Index element_size(DType dtype) {
  return dtype == DType::f32 ? 4 : dtype == DType::boolean ? 1 : 8;
}

std::string to_string(DType dtype);

}  // namespace heed

template <>
struct fmt::formatter<heed::DType> : heed::detail::ToStringFormatter {};
