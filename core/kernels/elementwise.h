// Elementwise work on views of any strides. One driver handles broadcasting, strides and threads,
// so that every loop that uses it sees only contiguous runs.
#pragma once

#include <initializer_list>
#include <utility>

#include "core/kernels/function_ref.h"
#include "core/kernels/view.h"

namespace heed::kernels {

inline constexpr int max_elementwise_inputs = 4;

using Run = FunctionRef<void(void* out, const void* const* inputs, Index count)>;

// Inputs broadcast to the shape of `out`, and may be `out` itself.
void elementwise(const View& out, std::initializer_list<const View*> inputs, Run run);

template <class Out, class... In, class F, std::size_t... position>
void map_run(Out* out, const void* const* inputs, Index count, F f,
             std::index_sequence<position...>) {
  [&](const In*... in) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Out>(f(in[i]...));
  }(static_cast<const In*>(inputs[position])...);
}

// out = f(inputs...), with the element types given in the same order.
template <class Out, class... In, class F, class... Views>
void map(const View& out, F f, const Views&... inputs) {
  static_assert(sizeof...(In) == sizeof...(Views) && sizeof...(In) <= max_elementwise_inputs);
  elementwise(out, {&inputs...}, [&](void* to, const void* const* from, Index count) {
    map_run<Out, In...>(static_cast<Out*>(to), from, count, f, std::index_sequence_for<In...>{});
  });
}

// Converts where the dtypes differ. A float that no i64 can hold becomes the nearest, NaN 0.
void copy(const View& to, const View& from);
void fill(const View& to, double value);
// to += from, for floats.
void add_to(const View& to, const View& from);

}  // namespace heed::kernels
