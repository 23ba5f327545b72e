// Gradient checkpointing, which trades a second forward pass for memory.
#pragma once

#include <heed/autograd/tape.h>

#include <functional>
#include <optional>
#include <type_traits>

namespace heed {

namespace detail {
void run_checkpointed(const std::function<void()>& first, std::function<void()> again);
}

/// Gradient checkpointing: returns `function(inputs...)`, but keeps nothing that it saves for the
/// backward pass. That pass runs it again, with the same dropout, and gives the same gradients.
///
///     for (const auto& block : blocks) x = checkpoint(block, x).outputs;
///     const Tensor y = checkpoint([&model](const Tensor& x) { return model.encode(x); }, x);
///
/// The inputs and the result may be of any types. The inputs and `function` are copied, except that
/// a layer is kept by reference. Whatever it refers to must stay as it is until the backward pass.
template <class Function, class... Inputs>
auto checkpoint(Function&& function, const Inputs&... inputs) {
  if constexpr (!std::is_copy_constructible_v<std::decay_t<Function>>) {
    static_assert(std::is_lvalue_reference_v<Function>, "the layer must outlive the backward pass");
    return checkpoint(std::cref(function), inputs...);
  } else {
    auto run = [function = std::forward<Function>(function), inputs...] {
      return function(inputs...);
    };
    std::optional<decltype(run())> result;
    detail::run_checkpointed([&] { result.emplace(run()); }, run);
    return std::move(*result);
  }
}

/// For `checkpoint(function, {a, b})`, where `function` takes the list.
template <class Function>
auto checkpoint(Function&& function, std::initializer_list<Tensor> inputs) {
  return checkpoint(std::forward<Function>(function), std::vector<Tensor>(inputs));
}

}  // namespace heed
