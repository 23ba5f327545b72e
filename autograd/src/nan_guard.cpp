#include "autograd/internal/nan_guard.h"

#include <cmath>

#include "autograd/internal/mapping.h"

namespace heed::detail {
namespace {

// Stands for infinity: it saturates any gate or softmax, and its square fits in f32.
constexpr float saturating_value = 1e15F;

template <class T>
bool run_looks_finite(const T* values, Index count) {
  return std::isfinite(kernels::dot<T>(values, values, count));
}

bool arrives_where_not_finite(const Tensor& grad, const Tensor& result) {
  if (!grad.defined()) return false;
  return !looks_finite(
      map_floats([](auto g, auto y) { return g == 0 || std::isfinite(y) ? 0 : y; }, grad, result));
}

}  // namespace

BackwardFunction NanGuard::around(BackwardFunction backward,
                                  std::initializer_list<Tensor*> results) {
  std::vector<Tensor> values;
  for (const Tensor* result : results) values.push_back(result->detach());
  return [backward = std::move(backward), values](std::span<const Tensor> grads) {
    for (std::size_t i = 0; i < grads.size(); ++i) {
      if (arrives_where_not_finite(grads[i], values[i])) return backward(grads);
    }
    const NanGuard guard;
    backward(grads);
  };
}

const Tensor& NanGuard::stand_in(const Tensor& x) {
  if (!x.defined() || !is_floating(x.dtype()) || looks_finite(dense(x))) return x;
  return stand_ins_.emplace_back(map_floats(
      [](auto value) {
        if (std::isfinite(value)) return value;
        return decltype(value){value > 0 ? saturating_value : value < 0 ? -saturating_value : 0};
      },
      x));
}

bool looks_finite(const Tensor& x) {
  return kernels::with_float(
      x.dtype(), [&]<class T>() { return run_looks_finite(elements<T>(x), x.numel()); });
}

bool product_looks_finite(const Tensor& products) {
  if (products.rank() < 2 || products.numel() == 0 || products.size(-1) <= 16)
    return looks_finite(products);
  const Index columns = products.size(-1), area = products.size(-2) * columns;
  return kernels::with_float(products.dtype(), [&]<class T>() {
    const T* values = elements<T>(products);
    bool finite = true;
    for (Index i = 0; i < products.numel(); i += area)
      finite &= run_looks_finite(values + i, columns);
    for (Index i = 0; i < products.numel(); i += columns) finite &= std::isfinite(values[i]);
    return finite;
  });
}

}  // namespace heed::detail
