// How a parameter gets its first values. For a weight [out, in, ...], the fan-in is in * ... and
// the fan-out is out * ..., as in PyTorch.
#pragma once

#include <heed/core/random.h>

#include <functional>

namespace heed::nn {

/// The generator is keyed by the parameters' seed and the parameter's name.
using Initializer = std::function<Tensor(const Shape& shape, DType dtype, Generator& random)>;

Initializer constant(double value);
Initializer uniform(double low, double high);
Initializer normal(double mean = 0, double stddev = 1);

/// Variance gain^2 * 2 / (fan-in + fan-out) (Glorot and Bengio 2010).
Initializer xavier_uniform(double gain = 1);
Initializer xavier_normal(double gain = 1);
/// Variance 2 / fan-in, for a layer before a ReLU (He et al. 2015).
Initializer kaiming_uniform();
Initializer kaiming_normal();
/// Orthonormal rows or columns, whichever are fewer, times `gain` (Saxe et al. 2014).
Initializer orthogonal(double gain = 1);

/// These values, in the parameters' dtype.
Initializer copy_of(const Tensor& values);

}  // namespace heed::nn
