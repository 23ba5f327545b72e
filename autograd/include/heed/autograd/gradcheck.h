// Checks gradients against finite differences.
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

namespace heed {

struct GradcheckOptions {
  /// The step of the central differences.
  double eps = 1e-6;
  /// An element passes if |analytic - numeric| <= atol + rtol * |numeric|.
  double atol = 1e-7;
  double rtol = 1e-5;
  /// Checks a fixed random sample of this many elements from each larger input; 0 checks all.
  Index max_elements = 0;
};

/// Describes the element that came nearest to failing, or failed worst.
struct GradcheckResult {
  bool passed = true;
  std::string input;  ///< Its name, or "input 0", "input 1", ...
  Shape position;
  double analytic = 0;
  double numeric = 0;
  Index elements_checked = 0;
};

/// The leaves that a check varies: `{x, w}`, `{{"x", x}}`, a vector, or `parameters.all()`.
struct GradcheckInputs {
  GradcheckInputs(const NamedTensors& inputs);
  GradcheckInputs(const std::vector<Tensor>& inputs);
  GradcheckInputs(std::initializer_list<Tensor> inputs) : GradcheckInputs(std::vector(inputs)) {}
  GradcheckInputs(std::initializer_list<NamedTensors::value_type> inputs)
      : GradcheckInputs(NamedTensors(inputs)) {}

  std::vector<std::string> names;
  std::vector<Tensor> tensors;
};

/// Compares the tape's gradients of `function` with finite differences. `inputs` are the f64 leaves
/// that it reads: they are nudged in place, and restored. The function may return any shape; its
/// elements are summed with fixed random weights. Dropout is on, with the same mask every time.
///
///     const Tensor x = randn({3, 4}, DType::f64).with_grad();
///     fmt::print("{}\n", gradcheck([&] { return tanh(x); }, {x}));
///     fmt::print("{}\n", gradcheck([&] { return model(batch); }, parameters.all()));
GradcheckResult gradcheck(const std::function<Tensor()>& function, const GradcheckInputs& inputs,
                          const GradcheckOptions& options = {});

/// As `gradcheck`, for second derivatives. It checks the gradients of `function`, found with
/// `create_graph`, as a function of `inputs` and of the result's own gradient.
GradcheckResult gradgradcheck(const std::function<Tensor()>& function, GradcheckInputs inputs,
                              const GradcheckOptions& options = {});

std::string to_string(const GradcheckResult& result);
std::ostream& operator<<(std::ostream& stream, const GradcheckResult& result);

}  // namespace heed

template <>
struct fmt::formatter<heed::GradcheckResult> : heed::detail::ToStringFormatter {};
