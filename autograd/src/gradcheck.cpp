#include <heed/autograd/arithmetic.h>
#include <heed/autograd/gradcheck.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/random.h>

#include <cmath>
#include <numeric>
#include <ostream>

#include "autograd/internal/op.h"
#include "autograd/src/scoped_value.h"

namespace heed {
namespace {

Shape position_of(Index element, const Shape& shape) {
  Shape position = shape;
  for (int axis = shape.rank() - 1; axis >= 0; element /= shape[axis--]) {
    position[axis] = element % shape[axis];
  }
  return position;
}

// Moves one element of a tensor about, and puts it back however the scope ends.
class Nudge {
 public:
  Nudge(const Tensor& x, const Shape& position) : element_(x.detach()) {
    detail::check_writable("gradcheck", x);
    for (const Index index : position) element_ = element_[index];
    original_ = element_.item<double>();
  }
  Nudge(const Nudge&) = delete;
  Nudge& operator=(const Nudge&) = delete;
  ~Nudge() { by(0); }

  void by(double offset) {
    *detail::elements<double>(element_) = offset == 0 ? original_ : original_ + offset;
    detail::storage(element_).raise_version();
  }

 private:
  Tensor element_;
  double original_ = 0;
};

class GradientChecker {
 public:
  GradientChecker(const std::function<Tensor()>& function, const GradcheckOptions& options)
      : function_(function), options_(options) {}

  GradcheckResult check(const std::vector<std::string>& names, const std::vector<Tensor>& inputs) {
    const std::vector<Tensor> analytic = analytic_gradients(inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (const Index element : chosen_elements(inputs[i].numel())) {
        const Shape position = position_of(element, inputs[i].shape());
        compare(names[i], position, analytic[i].at<double>(position),
                numeric_gradient(inputs[i], position));
      }
    }
    default_generator() = start_;
    return result_;
  }

 private:
  Tensor evaluate() {
    const detail::ScopedValue repeated(detail::Recording::recomputing, true);
    default_generator() = start_;
    Tensor output = function_();
    detail::check_dtype("gradcheck", "the function's result", output, DType::f64);
    return output;
  }

  // Unequal weights, so that errors cannot cancel and a softmax's sum is not constant.
  Tensor weighted_total(const Tensor& output) {
    if (!weights_.defined()) weights_ = 0.5 + rand(output.shape(), DType::f64, random_);
    return output.numel() == 1 ? output : sum(output * weights_);
  }

  std::vector<Tensor> analytic_gradients(const std::vector<Tensor>& inputs) {
    Tape tape;
    const Tensor loss = weighted_total(evaluate());
    if (!loss.requires_grad()) {
      throw Error("gradcheck: the function's result does not depend on any of the inputs");
    }
    needs_tape_ = detail::Recording::innermost()->holds_gradients;
    return tape.gradients(loss, inputs, {.allow_unused = true});
  }

  double numeric_gradient(const Tensor& input, const Shape& position) {
    const Tape tape({.record = needs_tape_, .training = true});
    Nudge nudge(input, position);
    nudge.by(options_.eps);
    const Tensor above = detail::copied(evaluate());  // It may be a view of the input.
    nudge.by(-options_.eps);
    // Subtracting before summing keeps the rounding of a large total out of a small difference.
    return weighted_total(above - evaluate()).item<double>() / (2 * options_.eps);
  }

  std::vector<Index> chosen_elements(Index count) {
    std::vector<Index> elements(count);
    std::iota(elements.begin(), elements.end(), 0);
    if (options_.max_elements > 0 && count > options_.max_elements) {
      random_.shuffle(elements);
      elements.resize(options_.max_elements);
    }
    return elements;
  }

  void compare(const std::string& name, const Shape& position, double analytic, double numeric) {
    const double error = std::abs(analytic - numeric);
    double excess = error == 0 ? 0 : error / (options_.atol + options_.rtol * std::abs(numeric));
    if (std::isnan(excess)) excess = INFINITY;
    if (excess > worst_) {
      worst_ = excess;
      result_ = {excess <= 1, name, position, analytic, numeric, result_.elements_checked};
    }
    ++result_.elements_checked;
  }

  const std::function<Tensor()>& function_;
  const GradcheckOptions options_;
  const Generator start_ = default_generator();
  Generator random_ = Generator().fork("gradcheck");
  Tensor weights_;
  bool needs_tape_ = false;  // The function calls `gradients`.
  double worst_ = -1;
  GradcheckResult result_;
};

void check_gradcheck_arguments(const char* op, const GradcheckInputs& inputs,
                               const GradcheckOptions& options) {
  const auto& [names, tensors] = inputs;
  if (tensors.empty()) throw Error("{}: there are no inputs to check", op);
  detail::check_above_zero(op, "eps", options.eps);
  detail::check_not_negative(op, "atol", options.atol);
  detail::check_not_negative(op, "rtol", options.rtol);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (detail::leaf_of(tensors[i]) == nullptr || !tensors[i].requires_grad())
      throw Error("{}: {} is not a trainable leaf; call with_grad() on it", op, names[i]);
    if (tensors[i].dtype() != DType::f64) {
      throw Error(
          "{}: {} is {}, but finite differences need f64, as from "
          "Parameters({{.dtype = DType::f64}})",
          op, names[i], tensors[i].dtype());
    }
  }
}

}  // namespace

GradcheckInputs::GradcheckInputs(const NamedTensors& inputs) {
  for (const auto& [name, tensor] : inputs) {
    names.push_back(name);
    tensors.push_back(tensor);
  }
}

GradcheckInputs::GradcheckInputs(const std::vector<Tensor>& inputs) : tensors(inputs) {
  while (names.size() < inputs.size()) names.push_back(fmt::format("input {}", names.size()));
}

GradcheckResult gradcheck(const std::function<Tensor()>& function, const GradcheckInputs& inputs,
                          const GradcheckOptions& options) {
  check_gradcheck_arguments("gradcheck", inputs, options);
  return GradientChecker(function, options).check(inputs.names, inputs.tensors);
}

GradcheckResult gradgradcheck(const std::function<Tensor()>& function, GradcheckInputs inputs,
                              const GradcheckOptions& options) {
  check_gradcheck_arguments("gradgradcheck", inputs, options);
  const std::vector<Tensor> leaves = inputs.tensors;
  const Tensor upstream = [&] {
    const Generator start = default_generator();
    const detail::ScopedValue repeated(detail::Recording::recomputing, true);
    const Tape tape;
    const Tensor y = function();
    default_generator() = start;
    detail::check_dtype("gradgradcheck", "the function's result", y, DType::f64);
    if (!y.requires_grad())
      throw Error("gradgradcheck: the function's result does not depend on any of the inputs");
    Generator random = Generator().fork("gradgradcheck");
    return randn(y.shape(), DType::f64, random).with_grad();
  }();
  inputs.names.emplace_back("the result's gradient");
  inputs.tensors.push_back(upstream);

  // The differences are those of ordinary gradients, so a twin is compared with its fused op.
  bool is_analytic = true;
  const std::function<Tensor()> all_gradients = [&] {
    const bool create_graph = std::exchange(is_analytic, false);
    std::vector<Tensor> parts = gradients(function(), leaves, upstream,
                                          {.allow_unused = true, .create_graph = create_graph});
    for (Tensor& part : parts) part = reshape(part, {part.numel()});
    return cat(parts);
  };
  return GradientChecker(all_gradients, options).check(inputs.names, inputs.tensors);
}

std::string to_string(const GradcheckResult& result) {
  if (result.elements_checked == 0) return "gradcheck passed: the inputs have no elements";
  return fmt::format(
      "gradcheck {}: the worst of {} elements is {} at {}: analytic {:.9g}, numeric {:.9g}",
      result.passed ? "passed" : "FAILED", result.elements_checked, result.input, result.position,
      result.analytic, result.numeric);
}

std::ostream& operator<<(std::ostream& stream, const GradcheckResult& result) {
  return stream << to_string(result);
}

}  // namespace heed
