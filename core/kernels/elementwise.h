// Elementwise work on views of any strides. One driver handles broadcasting, strides and threads,
// so that every loop that uses it sees only contiguous runs.
#pragma once

#include <initializer_list>
#include <utility>

#include "core/kernels/function_ref.h"
#include "core/kernels/instruction_set.h"
#include "core/kernels/view.h"

namespace heed::kernels {

inline constexpr int max_elementwise_inputs = 4;

using Run = FunctionRef<void(void* out, const void* const* inputs, Index count)>;

// Inputs broadcast to the shape of `out`, and may be `out` itself.
void elementwise(const View& out, std::initializer_list<const View*> inputs, Run run);

template <class Out, class F, class... In>
[[gnu::always_inline]] inline void map_loop(Out* out, Index count, F f, const In*... in) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) out[i] = static_cast<Out>(f(in[i]...));
}

// out[i] = f(in[i]...). On x86, a loop without 64-bit operands is also compiled for AVX2.
template <class Out, class F, class... In>
void map_run(Out* out, Index count, F f, const In*... in) {
#if defined(__x86_64__)
  if constexpr (((sizeof(In) < 8) && ...)) {
    const auto wide = [=]() __attribute__((target("avx2"))) { map_loop(out, count, f, in...); };
    if (count >= 32 && instruction_set() != InstructionSet::portable) return wide();
  }
#endif
  map_loop(out, count, f, in...);
}

// Compilers vectorise loops over bytes, but seldom over bools.
template <class T>
using Lane = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

// Calls kernel(out, count, inputs...) on runs, with the element types given in the same order.
template <class Out, class... In, class Kernel, class... Views>
void map_runs(const View& out, Kernel kernel, const Views&... inputs) {
  static_assert(sizeof...(In) == sizeof...(Views) && sizeof...(In) <= max_elementwise_inputs);
  elementwise(out, {&inputs...}, [&](void* to, const void* const* from, Index count) {
    [&]<std::size_t... k>(std::index_sequence<k...>) {
      kernel(static_cast<Lane<Out>*>(to), count, static_cast<const Lane<In>*>(from[k])...);
    }
    (std::index_sequence_for<In...>{});
  });
}

// out = f(inputs...)
template <class Out, class... In, class F, class... Views>
void map(const View& out, F f, const Views&... inputs) {
  const auto kernel = [f](auto* to, Index count, const auto*... in) {
    map_run(to, count, f, in...);
  };
  map_runs<Out, In...>(out, kernel, inputs...);
}

// A kernel's own array, to copy to or from.
template <class T>
View view_of(const T* data, const Shape& shape, const Shape& strides) {
  auto* bytes = reinterpret_cast<std::byte*>(const_cast<T*>(data));
  return {bytes, shape, strides, shape.numel(), dtype_of<T>, false};
}

// Converts where the dtypes differ. A float that no i64 can hold becomes the nearest, NaN 0.
void copy(const View& to, const View& from);
void fill(const View& to, double value);
// to += from, for floats.
void add_to(const View& to, const View& from);

}  // namespace heed::kernels
