// The element types of tensors.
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

/// The dtype that stores T.
template <Element T>
inline constexpr DType dtype_of = std::same_as<T, float>    ? DType::f32
                                  : std::same_as<T, double> ? DType::f64
                                  : std::same_as<T, Index>  ? DType::i64
                                  : std::same_as<T, bool>   ? DType::boolean
                                                            : throw Error("no dtype stores this");

namespace detail {
// Ends each switch on a dtype. None has a `default`, so -Wswitch finds them all for a new one.
[[noreturn]] void throw_wrong_dtype(DType dtype, const char* needed = "a known dtype");
}  // namespace detail

constexpr bool is_floating(DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::f64: return true;
    case DType::i64:
    case DType::boolean: return false;
  }
  detail::throw_wrong_dtype(dtype);
}

/// Bytes per element.
constexpr Index element_size(DType dtype) {
  switch (dtype) {
    case DType::f32: return 4;
    case DType::f64:
    case DType::i64: return 8;
    case DType::boolean: return 1;
  }
  detail::throw_wrong_dtype(dtype);
}

std::string to_string(DType dtype);

}  // namespace heed

template <>
struct fmt::formatter<heed::DType> : heed::detail::ToStringFormatter {};
