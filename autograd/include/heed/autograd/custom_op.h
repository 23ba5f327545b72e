#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <string>
#include <vector>

namespace heed {

/// An op with a derivative of your own. `inputs` lists every tensor with a gradient that `forward`
/// reads. `backward` turns the result's gradient into one for each input, in order; it may leave
/// undefined those that need none. It runs later, so it must capture by value. Neither is recorded.
///
///     Tensor cube(const Tensor& x) {
///       return custom_op(
///           "cube", {x}, [&] { return x * x * x; },
///           [x](const Tensor& grad) { return std::vector{3 * x * x * grad}; });
///     }
///
/// Both run in the caller's training mode. If `forward` draws random numbers, `backward` draws the
/// same ones again, so `dropout(grad, rate)` is the derivative of `dropout(x, rate)`. With no
/// `backward`, a gradient that reaches the op is an error.
Tensor custom_op(const std::string& name, const std::vector<Tensor>& inputs,
                 const std::function<Tensor()>& forward,
                 std::function<std::vector<Tensor>(const Tensor& grad)> backward = {});

}  // namespace heed
