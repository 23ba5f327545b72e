#include <heed/autograd/arithmetic.h>
#include <heed/core/creation.h>
#include <heed/nn/initializers.h>

#include <cmath>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/vector_math.h"

namespace heed::nn {
namespace {

struct Fans {
  Fans(const char* op, const Shape& shape) {
    if (shape.rank() < 2 || shape.numel() == 0) {
      throw Error("{}: needs a weight [out, in, ...], not the shape {}", op, shape);
    }
    in = static_cast<double>(detail::extent(shape, 1, shape.rank()));
    out = static_cast<double>(shape[0] * detail::extent(shape, 2, shape.rank()));
  }

  double in, out;
};

Initializer uniform_with_variance(double variance) {
  return uniform(-std::sqrt(3 * variance), std::sqrt(3 * variance));
}

Initializer normal_with_variance(double variance) { return normal(0, std::sqrt(variance)); }

Initializer xavier(const char* op, double gain, Initializer (*with_variance)(double)) {
  detail::check_not_negative(op, "the gain", gain);
  return [=](const Shape& shape, DType dtype, Generator& random) {
    const Fans fans(op, shape);
    return with_variance(gain * gain * 2 / (fans.in + fans.out))(shape, dtype, random);
  };
}

Initializer kaiming(const char* op, Initializer (*with_variance)(double)) {
  return [=](const Shape& shape, DType dtype, Generator& random) {
    return with_variance(2 / Fans(op, shape).in)(shape, dtype, random);
  };
}

// Modified Gram-Schmidt, which in double precision is exact enough for random rows.
void orthonormalize_rows(kernels::Matrix<double> m) {
  for (Index i = 0; i < m.rows; ++i) {
    double* row = m.row(i);
    for (Index j = 0; j < i; ++j) {
      kernels::add_scaled(row, m.row(j), -kernels::dot(row, m.row(j), m.columns), m.columns);
    }
    const double scale = 1 / std::sqrt(kernels::dot(row, row, m.columns));
    for (Index j = 0; j < m.columns; ++j) row[j] *= scale;
  }
}

}  // namespace

Initializer constant(double value) {
  return [=](const Shape& shape, DType dtype, Generator&) { return full(shape, value, dtype); };
}

Initializer uniform(double low, double high) {
  if (!(low <= high)) throw Error("uniform: the bounds {} and {} are out of order", low, high);
  return [=](const Shape& shape, DType dtype, Generator& random) {
    return rand(shape, dtype, random) * (high - low) + low;
  };
}

Initializer normal(double mean, double stddev) {
  detail::check_not_negative("normal", "the standard deviation", stddev);
  return [=](const Shape& shape, DType dtype, Generator& random) {
    return randn(shape, dtype, random) * stddev + mean;
  };
}

Initializer xavier_uniform(double gain) {
  return xavier("xavier_uniform", gain, uniform_with_variance);
}
Initializer xavier_normal(double gain) {
  return xavier("xavier_normal", gain, normal_with_variance);
}
Initializer kaiming_uniform() { return kaiming("kaiming_uniform", uniform_with_variance); }
Initializer kaiming_normal() { return kaiming("kaiming_normal", normal_with_variance); }

Initializer orthogonal(double gain) {
  return [=](const Shape& shape, DType dtype, Generator& random) {
    const auto columns = static_cast<Index>(Fans("orthogonal", shape).in);
    const Index rows = shape[0];
    Tensor basis = randn({std::min(rows, columns), std::max(rows, columns)}, DType::f64, random);
    orthonormalize_rows(detail::matrix<double>(basis));
    if (rows > columns) basis = detail::transposed(basis);
    return detail::reshaped(detail::copied(basis * gain, dtype), shape);
  };
}

Initializer copy_of(const Tensor& values) {
  detail::check_defined("copy_of", values);
  return [values](const Shape&, DType dtype, Generator&) { return detail::copied(values, dtype); };
}

}  // namespace heed::nn
