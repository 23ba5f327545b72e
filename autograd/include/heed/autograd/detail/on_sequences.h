// Lets an op that treats every token alike take Sequences wherever it takes a tensor.
#pragma once

#include <heed/core/sequences.h>

#include <type_traits>

namespace heed::detail {

template <class... Args>
concept AnySequences = (std::is_same_v<Args, Sequences> || ...);

inline const Tensor& values_of(const Sequences& x) { return x.values(); }

template <class T>
const T& values_of(const T& x) {
  return x;
}

/// A plain [batch, time, width] tensor as sequences of equal length, and back.
Sequences as_sequences(const char* op, const Tensor& x);
Tensor as_batch(const Sequences& x, Index time);

/// The values of `x`, after checking that `axis` of them is one of each token's own.
const Tensor& token_features(const char* op, const Sequences& x, Axis axis = -1);

void check_same_lengths(const char* op, const Sequences& a, const Sequences& b);

/// The first Sequences among `args`, after checking that any others have its lengths.
template <class... Args>
const Sequences& shared_layout(const char* op, const Args&... args) {
  const Sequences* first = nullptr;
  const auto visit = [&]<class T>(const T& arg) {
    if constexpr (std::is_same_v<T, Sequences>) {
      if (first == nullptr) first = &arg;
      check_same_lengths(op, *first, arg);
    }
  };
  (visit(args), ...);
  return *first;
}

/// Refuses a broadcast that has lined the tokens of `x` up with another axis of the result.
void check_token_axis(const char* op, const Sequences& x, const Tensor& result);

template <class T>
void check_token_axis(const char*, const T&, const Tensor&) {}

}  // namespace heed::detail

#define HEED_DETAIL_ON_SEQUENCES(name)                                                 \
  template <class... Args>                                                             \
  requires ::heed::detail::AnySequences<Args...> Sequences name(const Args&... args) { \
    const Sequences& layout = ::heed::detail::shared_layout(#name, args...);           \
    Tensor values = name(::heed::detail::values_of(args)...);                          \
    (::heed::detail::check_token_axis(#name, args, values), ...);                      \
    return layout.with_values(std::move(values));                                      \
  }
