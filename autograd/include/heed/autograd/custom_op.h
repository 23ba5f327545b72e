// Ops with derivatives of your own.
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <string>
#include <vector>

namespace heed {

/// An op with a derivative of your own. `inputs` lists every tensor with a gradient that `forward`
/// reads. `backward` turns the result's gradient into one for each input, in order; it may leave
/// undefined those that need none. It runs later, so it must capture by value.
///
///     Tensor cube(const Tensor& x) {
///       return custom_op(
///           "cube", {x}, [&] { return x * x * x; },
///           [x](const Tensor& grad) { return std::vector{3 * x * x * grad}; });
///     }
///
/// Both run in the caller's training mode. If `forward` draws random numbers, `backward` draws the
/// same ones again, so `dropout(grad, rate)` is the derivative of `dropout(x, rate)`. With no
/// `backward`, a gradient that reaches the op is an error. Otherwise its gradients are exactly
/// what `backward` returns, NaNs included.
///
/// Neither is recorded, except that `create_graph` records `backward`. That must then compute with
/// ops, from `grad` and the inputs. It is an error if it reads or writes elements itself, or if
/// `forward` has left a tensor behind for it.
Tensor custom_op(const std::string& name, const std::vector<Tensor>& inputs,
                 const std::function<Tensor()>& forward,
                 std::function<std::vector<Tensor>(const Tensor& grad)> backward = {});

namespace detail {
Tensor record_custom(const std::string& name, const std::vector<Tensor>& inputs,
                     const std::function<Tensor()>& forward,
                     std::function<std::vector<Tensor>(const Tensor&, const Tensor&)> backward);
}

/// A custom op whose `backward(grad, result)` needs the op's result.
template <std::invocable<const Tensor&, const Tensor&> Backward>
requires(!std::invocable<Backward, const Tensor&>) Tensor
    custom_op(const std::string& name, const std::vector<Tensor>& inputs,
              const std::function<Tensor()>& forward, Backward backward) {
  return detail::record_custom(name, inputs, forward, std::move(backward));
}

}  // namespace heed
