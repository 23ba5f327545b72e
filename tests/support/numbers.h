// Comparing tensors and gradients.
#pragma once

#include <heed/heed.h>

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace heed::testing {

using Values = std::vector<double>;
using Ids = std::vector<Index>;

inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

inline Values values(const Tensor& x) { return x.to_vector<double>(); }
inline Ids ids(const Tensor& x) { return x.to_vector<Index>(); }

// The largest difference, as a share of the largest expected size or of 1. Infinite if the shapes
// differ or a value is NaN.
inline double difference(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape()) return inf;
  const Values a = values(actual), b = values(expected);
  double largest = 1, worst = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i]) continue;
    if (!std::isfinite(a[i] - b[i])) return inf;
    worst = std::max(worst, std::abs(a[i] - b[i]));
  }
  for (const double value : b)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return worst / largest;
}

inline double difference(const Tensor& actual, const Values& expected) {
  if (actual.numel() != std::ssize(expected)) return inf;
  return difference(actual, tensor(expected, actual.shape()));
}

inline std::vector<Tensor> tensors_of(const NamedTensors& named) {
  std::vector<Tensor> tensors;
  for (const auto& entry : named) tensors.push_back(entry.second);
  return tensors;
}

// The result, and then each leaf's gradient of a fixed random sum of it.
inline std::vector<Tensor> result_and_gradients(const std::function<Tensor()>& function,
                                                const std::vector<Tensor>& leaves) {
  Tape tape;
  manual_seed(3);
  std::vector<Tensor> found{function()};
  Generator random(4);
  tape.backward(
      sum(found[0] * cast(randn(found[0].shape(), DType::f64, random), found[0].dtype())));
  for (const Tensor& leaf : leaves) {
    found.push_back(leaf.grad());
    leaf.clear_grad();
  }
  return found;
}

inline void check_agree(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected,
                        double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i, actual[i].shape());
    CHECK(difference(actual[i], expected[i]) <= tolerance);
  }
}

// Several results as one, for a gradient check.
inline Tensor joined(const std::vector<Tensor>& parts) {
  std::vector<Tensor> flat;
  flat.reserve(parts.size());
  for (const Tensor& part : parts) flat.push_back(reshape(part, {part.numel()}));
  return cat(flat);
}

inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no heed::Error)";
}

}  // namespace heed::testing

#define CHECK_ERROR(expression, text) CHECK_THAT(error_of([&] { expression; }), mentions(text))

#define CHECK_PASSES(check)                      \
  do {                                           \
    const heed::GradcheckResult checked = check; \
    INFO(checked);                               \
    CHECK(checked.passed);                       \
  } while (false)
#define CHECK_GRADIENTS(...) CHECK_PASSES(gradcheck(__VA_ARGS__))
#define CHECK_SECOND_DERIVATIVES(...) CHECK_PASSES(gradgradcheck(__VA_ARGS__))

using namespace heed;
using namespace heed::testing;
