// Jacobians, Hessians and their products with vectors. They need no tape, and use the innermost one
// if it records. The function runs once, in the caller's training mode.
//
// Each has two forms. In the first, `function` takes the point `x`. In the second it takes nothing,
// and reads `inputs`, such as a model's parameters, which must have gradients.
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <vector>

namespace heed {

struct DerivativeOptions {
  /// Leaves the derivative on the tape, so that it can be differentiated or enter a loss.
  bool create_graph = false;
};

/// A function's value, and the product of its derivative with a vector.
template <class Product>
struct ValueAndProduct {
  Tensor value;
  Product product;
};

/// dy/dx for y = function(x): [y's axes..., x's axes...]. It takes a pass for each element of y.
Tensor jacobian(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                const DerivativeOptions& options = {});
std::vector<Tensor> jacobian(const std::function<Tensor()>& function,
                             const std::vector<Tensor>& inputs,
                             const DerivativeOptions& options = {});

/// The second derivatives of a one-element result: [x's axes..., x's axes...].
Tensor hessian(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
               const DerivativeOptions& options = {});
/// Block [i][j] is for inputs i and j.
std::vector<std::vector<Tensor>> hessian(const std::function<Tensor()>& function,
                                         const std::vector<Tensor>& inputs,
                                         const DerivativeOptions& options = {});

/// The vector-Jacobian product v^T J, for `v` shaped like the result.
ValueAndProduct<Tensor> vjp(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                            const Tensor& v, const DerivativeOptions& options = {});
ValueAndProduct<std::vector<Tensor>> vjp(const std::function<Tensor()>& function,
                                         const std::vector<Tensor>& inputs, const Tensor& v,
                                         const DerivativeOptions& options = {});

/// The Jacobian-vector product J v, for `v` shaped like the input: the derivative along `v`.
ValueAndProduct<Tensor> jvp(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                            const Tensor& v, const DerivativeOptions& options = {});
ValueAndProduct<Tensor> jvp(const std::function<Tensor()>& function,
                            const std::vector<Tensor>& inputs, const std::vector<Tensor>& v,
                            const DerivativeOptions& options = {});

/// The Hessian-vector product H v, in two passes, for `v` shaped like the input.
ValueAndProduct<Tensor> hvp(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                            const Tensor& v, const DerivativeOptions& options = {});
ValueAndProduct<std::vector<Tensor>> hvp(const std::function<Tensor()>& function,
                                         const std::vector<Tensor>& inputs,
                                         const std::vector<Tensor>& v,
                                         const DerivativeOptions& options = {});

}  // namespace heed
