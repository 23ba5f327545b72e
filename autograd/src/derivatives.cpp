#include <heed/autograd/arithmetic.h>
#include <heed/autograd/derivatives.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/core/random.h>

#include "autograd/internal/op.h"

namespace heed {
namespace {

// A function that has run on a tape: the caller's, or else one of its own.
class Evaluation {
 public:
  Evaluation(const char* op, const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
             const DerivativeOptions& options)
      : Evaluation(op, options) {
    detail::check_floating(op, x);
    inputs_ = {variable(own_tape_ || !(keeps_graph_ || x.requires_grad()) ? x.detach() : x)};
    set_result(function(inputs_[0]));
  }
  Evaluation(const char* op, const std::function<Tensor()>& function,
             const std::vector<Tensor>& inputs, const DerivativeOptions& options)
      : Evaluation(op, options) {
    if (inputs.empty()) throw Error("{}: there are no inputs", op);
    for (const Tensor& input : inputs) {
      if (!input.requires_grad())
        throw Error("{}: input {} is a constant; call with_grad() on it", op, inputs_.size());
      inputs_.push_back(input);
    }
    set_result(function());
  }

  std::vector<Tensor> jacobian() const { return jacobian_of(y_); }

  std::vector<std::vector<Tensor>> hessian() const {
    std::vector<std::vector<Tensor>> blocks;
    for (const Tensor& gradient : recorded_gradients()) blocks.push_back(jacobian_of(gradient));
    return blocks;
  }

  ValueAndProduct<std::vector<Tensor>> vjp(const Tensor& v) const {
    check_vector(v, y_);
    return {value(), products(y_, inputs_, v)};
  }

  // u^T J is linear in u, and its own vector-Jacobian product is J v. Any u would do, but one
  // that makes a gradient 0 could hide an infinite slope.
  ValueAndProduct<Tensor> jvp(const std::vector<Tensor>& v) const {
    const Tensor direction = joined_vectors(v);
    Generator random;
    const Tensor u = variable(1 + rand(y_.shape(), y_.dtype(), random));
    return {value(), products(joined(gradients(y_, inputs_, u, recorded)), {u}, direction)[0]};
  }

  ValueAndProduct<std::vector<Tensor>> hvp(const std::vector<Tensor>& v) const {
    const Tensor direction = joined_vectors(v);
    return {value(), products(joined(recorded_gradients()), inputs_, direction)};
  }

 private:
  static constexpr GradientsOptions recorded{.allow_unused = true, .create_graph = true};

  Evaluation(const char* op, const DerivativeOptions& options)
      : op_(op), keeps_graph_(options.create_graph && is_recording()) {
    if (!is_recording()) own_tape_.emplace(TapeOptions{.training = is_training()});
  }

  // `x` as a new value on the tape, even if it is a constant.
  static Tensor variable(const Tensor& x) { return x - zeros({}, x.dtype()).with_grad(); }

  void set_result(const Tensor& y) {
    detail::check_floating(op_, y);
    value_ = y;
    y_ = variable(y);
  }

  // Outside a tape, results are constants like any others.
  Tensor handed_over(const Tensor& x) const { return own_tape_ ? x.detach() : x; }
  Tensor value() const { return handed_over(value_); }

  std::vector<Tensor> products(const Tensor& y, const std::vector<Tensor>& xs,
                               const Tensor& v) const {
    auto results = gradients(y, xs, v, {.allow_unused = true, .create_graph = keeps_graph_});
    for (Tensor& result : results) result = handed_over(result);
    return results;
  }

  std::vector<Tensor> recorded_gradients() const {
    if (y_.numel() != 1)
      throw Error("{}: the result must have one element, not the shape {}", op_, y_.shape());
    return gradients(y_, inputs_, recorded);
  }

  std::vector<Tensor> jacobian_of(const Tensor& y) const {
    std::vector<std::vector<Tensor>> rows(inputs_.size());
    for (Index element = 0; element < y.numel(); ++element) {
      const Tensor unit = zeros_like(y);
      kernels::with_float(y.dtype(), [&]<class T>() { detail::elements<T>(unit)[element] = 1; });
      const std::vector<Tensor> row = products(y, inputs_, unit);
      for (std::size_t i = 0; i < row.size(); ++i) rows[i].push_back(row[i]);
    }
    std::vector<Tensor> blocks;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Shape shape = y.shape();
      for (const Index size : inputs_[i].shape()) shape.push_back(size);
      blocks.push_back(y.numel() == 0 ? zeros(shape, inputs_[i].dtype())
                                      : reshape(stack(rows[i]), shape));
    }
    return blocks;
  }

  void check_vector(const Tensor& v, const Tensor& like) const {
    detail::check_same_dtype(op_, like, v);
    detail::check_shape(op_, "the vector", v, like.shape());
  }

  // In f64, which loses nothing if the parts' dtypes differ.
  static Tensor joined(std::vector<Tensor> parts) {
    if (parts.size() == 1) return parts[0];
    for (Tensor& part : parts) part = cast(reshape(part, {part.numel()}), DType::f64);
    return cat(parts);
  }

  Tensor joined_vectors(std::vector<Tensor> v) const {
    if (v.size() != inputs_.size())
      throw Error("{}: there are {} vectors for {} inputs", op_, v.size(), inputs_.size());
    for (std::size_t i = 0; i < v.size(); ++i) {
      check_vector(v[i], inputs_[i]);
      if (!keeps_graph_) v[i] = v[i].detach();
    }
    return joined(std::move(v));
  }

  const char* op_;
  const bool keeps_graph_;
  std::optional<Tape> own_tape_;
  std::vector<Tensor> inputs_;
  Tensor value_, y_;
};

ValueAndProduct<Tensor> of_only_input(const ValueAndProduct<std::vector<Tensor>>& found) {
  return {found.value, found.product[0]};
}

}  // namespace

Tensor jacobian(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                const DerivativeOptions& options) {
  return Evaluation("jacobian", function, x, options).jacobian()[0];
}

std::vector<Tensor> jacobian(const std::function<Tensor()>& function,
                             const std::vector<Tensor>& inputs, const DerivativeOptions& options) {
  return Evaluation("jacobian", function, inputs, options).jacobian();
}

Tensor hessian(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
               const DerivativeOptions& options) {
  return Evaluation("hessian", function, x, options).hessian()[0][0];
}

std::vector<std::vector<Tensor>> hessian(const std::function<Tensor()>& function,
                                         const std::vector<Tensor>& inputs,
                                         const DerivativeOptions& options) {
  return Evaluation("hessian", function, inputs, options).hessian();
}

ValueAndProduct<Tensor> vjp(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                            const Tensor& v, const DerivativeOptions& options) {
  return of_only_input(Evaluation("vjp", function, x, options).vjp(v));
}

ValueAndProduct<std::vector<Tensor>> vjp(const std::function<Tensor()>& function,
                                         const std::vector<Tensor>& inputs, const Tensor& v,
                                         const DerivativeOptions& options) {
  return Evaluation("vjp", function, inputs, options).vjp(v);
}

ValueAndProduct<Tensor> jvp(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                            const Tensor& v, const DerivativeOptions& options) {
  return Evaluation("jvp", function, x, options).jvp({v});
}

ValueAndProduct<Tensor> jvp(const std::function<Tensor()>& function,
                            const std::vector<Tensor>& inputs, const std::vector<Tensor>& v,
                            const DerivativeOptions& options) {
  return Evaluation("jvp", function, inputs, options).jvp(v);
}

ValueAndProduct<Tensor> hvp(const std::function<Tensor(const Tensor&)>& function, const Tensor& x,
                            const Tensor& v, const DerivativeOptions& options) {
  return of_only_input(Evaluation("hvp", function, x, options).hvp({v}));
}

ValueAndProduct<std::vector<Tensor>> hvp(const std::function<Tensor()>& function,
                                         const std::vector<Tensor>& inputs,
                                         const std::vector<Tensor>& v,
                                         const DerivativeOptions& options) {
  return Evaluation("hvp", function, inputs, options).hvp(v);
}

}  // namespace heed
