// Checks of derivatives past the first.
#pragma once

#include "tests/support/numbers.h"

namespace heed::testing {

// The gradients of a fixed random sum of y + y^2, end to end and on the tape. The square gives even
// a linear op's derivative something to depend on.
inline Tensor recorded_gradients(const Tensor& y, const std::vector<Tensor>& leaves) {
  Generator random(5);
  const Tensor weights = cast(randn(y.shape(), DType::f64, random), y.dtype());
  return joined(gradients(y + y * y / 8, leaves, weights, {.create_graph = true}));
}

// gradgradcheck on some elements, and then orders 1 to 3 along one random direction, which takes in
// all of them.
inline void check_higher_orders(const std::function<Tensor()>& function,
                                const std::vector<Tensor>& leaves) {
  CHECK_SECOND_DERIVATIVES(function, leaves, {.atol = 1e-6, .max_elements = 3});

  Generator random(6);
  std::vector<Tensor> starts, steps;
  for (const Tensor& leaf : leaves) {
    starts.push_back(clone(leaf).detach());
    steps.push_back(randn(leaf.shape(), DType::f64, random));
  }
  const auto derivatives_at = [&](double distance) {
    for (std::size_t i = 0; i < leaves.size(); ++i)
      Tensor(leaves[i]).assign(starts[i] + distance * steps[i]);
    const Tape tape;
    manual_seed(3);
    std::vector<Tensor> orders{sum(sin(function()))};
    while (orders.size() <= 3) {
      const auto slopes = gradients(orders.back(), leaves, {.create_graph = true});
      orders.push_back(sum(joined(slopes) * joined(steps)));
    }
    return values(joined(orders));
  };
  constexpr double eps = 1e-7;
  const Values above = derivatives_at(eps), below = derivatives_at(-eps), at = derivatives_at(0);
  for (int order = 1; order <= 3; ++order) {
    CAPTURE(order);
    CHECK(at[order] ==
          Approx((above[order - 1] - below[order - 1]) / (2 * eps)).epsilon(1e-5).margin(1e-5));
  }
}

}  // namespace heed::testing
