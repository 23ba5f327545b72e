// Reductions and running operations along axes. With no axes argument, they take in every
// element; an empty list reduces none.
#pragma once

#include <heed/core/tensor.h>

namespace heed {

struct ReduceOptions {
  /// Leaves the reduced axes in place, with size 1.
  bool keepdim = false;
};

/// A sum or product of booleans is i64.
Tensor sum(const Tensor& x);
Tensor sum(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});
Tensor mean(const Tensor& x);
Tensor mean(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});
Tensor prod(const Tensor& x);
Tensor prod(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});
Tensor logsumexp(const Tensor& x);
Tensor logsumexp(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});

/// Whether any element, or in `all` every one, is true or not 0: booleans.
Tensor any(const Tensor& x);
Tensor any(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});
Tensor all(const Tensor& x);
Tensor all(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});

struct VarianceOptions {
  /// The divisor is the count less this.
  int correction = 1;
  bool keepdim = false;
};

Tensor var(const Tensor& x);
Tensor var(const Tensor& x, const Axes& axes, const VarianceOptions& options = {});
/// The standard deviation, PyTorch's `std`. Where that is 0, so is its gradient.
Tensor stddev(const Tensor& x);
Tensor stddev(const Tensor& x, const Axes& axes, const VarianceOptions& options = {});

/// The values alone. NaN wins; among equals the first does, and takes the whole gradient.
Tensor max(const Tensor& x);
Tensor max(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});
Tensor min(const Tensor& x);
Tensor min(const Tensor& x, const Axes& axes, const ReduceOptions& options = {});
/// Without an axis, the position in row-major order.
Tensor argmax(const Tensor& x);
Tensor argmax(const Tensor& x, Axis axis, const ReduceOptions& options = {});
Tensor argmin(const Tensor& x);
Tensor argmin(const Tensor& x, Axis axis, const ReduceOptions& options = {});

Tensor softmax(const Tensor& x, Axis axis);
Tensor log_softmax(const Tensor& x, Axis axis);
Tensor cumsum(const Tensor& x, Axis axis);
Tensor cumprod(const Tensor& x, Axis axis);

}  // namespace heed
