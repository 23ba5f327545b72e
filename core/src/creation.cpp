#include <heed/core/creation.h>

#include <cmath>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/profiler.h"

namespace heed {
using kernels::Profiler;

namespace {

Tensor filled(const char* op, const Shape& shape, double value, DType dtype) {
  const Profiler::Scope timed(Profiler::if_alone(op));
  detail::check_sizes(op, shape);
  detail::check_representable(op, value, dtype);
  Tensor result = detail::empty(shape, dtype);
  kernels::fill(detail::view(result), value);
  return result;
}

Tensor filled_like(const char* op, const Tensor& other, double value) {
  detail::check_defined(op, other);
  return filled(op, other.shape(), value, other.dtype());
}

}  // namespace

Tensor zeros(const Shape& shape, DType dtype) { return filled("zeros", shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return filled("ones", shape, 1, dtype); }

Tensor full(const Shape& shape, double value, DType dtype) {
  return filled("full", shape, value, dtype);
}

Tensor zeros_like(const Tensor& other) { return filled_like("zeros_like", other, 0); }
Tensor ones_like(const Tensor& other) { return filled_like("ones_like", other, 1); }
Tensor full_like(const Tensor& other, double value) {
  return filled_like("full_like", other, value);
}

Sequences zeros_like(const Sequences& other) {
  return other.with_values(zeros_like(other.values()));
}
Sequences ones_like(const Sequences& other) { return other.with_values(ones_like(other.values())); }

Sequences full_like(const Sequences& other, double value) {
  return other.with_values(full_like(other.values(), value));
}

Tensor linspace(double start, double stop, WholeNumber count, DType dtype) {
  if (!std::isfinite(start) || !std::isfinite(stop) || count < 0 || !is_floating(dtype)) {
    throw Error("linspace: cannot space {} values of {} from {} to {}", Index{count}, dtype, start,
                stop);
  }
  Tensor result = filled("linspace", Index{count}, start, dtype);
  kernels::with_float(dtype, [&]<class T>() {
    for (Index i = 1; i < count; ++i) {
      const double share = static_cast<double>(i) / static_cast<double>(count - 1);
      detail::elements<T>(result)[i] = static_cast<T>(std::lerp(start, stop, share));
    }
  });
  return result;
}

Tensor eye(Index size, DType dtype) {
  Tensor result = filled("eye", {size, size}, 0, dtype);
  const Tensor diagonal = detail::strided(result, {size}, {size + 1});
  kernels::fill(detail::view(diagonal), 1);
  return result;
}

Tensor detail::arange(double start, double stop, double step, DType dtype) {
  const Profiler::Scope timed(Profiler::if_alone("arange"));
  const double count = std::ceil((stop - start) / step);
  if (!(std::abs(count) < 0x1p48) || dtype == DType::boolean) {
    throw Error("arange: cannot count from {} to {} in {} steps of {}", start, stop, dtype, step);
  }
  if (dtype == DType::i64 && std::max(std::abs(start), std::abs(stop)) >= 0x1p53)
    throw Error("arange: counts exactly only below 2^53; add to a smaller range");
  check_representable("arange", start, dtype);
  check_representable("arange", step, dtype);
  Tensor result = empty({static_cast<Index>(std::max(count, 0.0))}, dtype);
  kernels::with_number(dtype, [&]<class T>() {
    for (Index i = 0; i < result.numel(); ++i) {
      elements<T>(result)[i] = static_cast<T>(start + static_cast<double>(i) * step);
    }
  });
  return result;
}

Tensor detail::tensor_for(const Shape& shape, DType dtype, std::size_t count) {
  const Profiler::Scope timed(Profiler::if_alone("tensor"));
  check_sizes("tensor", shape);
  if (shape.numel() != static_cast<Index>(count)) {
    throw Error("tensor: {} values do not fill the shape {}", count, shape);
  }
  return empty(shape, dtype);
}

void detail::check_row_length(std::size_t length, std::size_t expected) {
  if (length != expected) {
    throw Error("tensor: one row has {} entries and another {}", expected, length);
  }
}

}  // namespace heed
