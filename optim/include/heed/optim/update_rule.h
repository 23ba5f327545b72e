// An optimiser of your own is an UpdateRule. Groups, clipping, schedules, saving, `fit` and ranks
// come from Optimizer.
//
//     const optim::UpdateRule descent{.name = "Descent", .update = [](optim::Update& u) {
//                                       u.weights -= u.lr * u.gradient();
//                                     }};
//     optim::Optimizer optimizer(parameters.all(), descent, {.lr = 0.1});
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <optional>

namespace heed::detail {
class Gradient;
class OptimizerCore;
}  // namespace heed::detail

namespace heed::optim {

/// The gradient of a matrix whose other rows have none, as an embedding's.
struct SparseGradient {
  std::span<const Index> rows;  ///< Ascending, without repeats.
  Tensor values;                ///< [rows, width]
};

/// One parameter's turn in a step. Nothing is recorded meanwhile.
class Update {
 public:
  /// The parameter's name.
  const std::string& name;
  /// Set it to the new values, as with `-=`, or write into it in place.
  Tensor weights;
  /// Change these tensors in either way too, but keep their names, shapes and dtypes.
  NamedTensors& state;
  /// The group's rate, times the schedule's factor and `scale_lr`'s.
  const double lr;
  /// The group's. It is for the rule to apply.
  const double weight_decay;
  /// How many times this parameter has been updated, this time included.
  const Index step;

  /// Contiguous, of the weights' shape, and after any clipping and summing over ranks.
  const Tensor& gradient() const;
  /// The same without expanding it, if it is row-sparse. Valid until `gradient` is called.
  std::optional<SparseGradient> sparse_gradient() const;

 private:
  friend class detail::OptimizerCore;
  Update(const std::string& name, const Tensor& parameter, NamedTensors& state, double lr,
         double weight_decay, Index step);

  detail::Gradient& gradient_;
  mutable Tensor dense_;
};

/// An optimiser's equations and state.
struct UpdateRule {
  /// For messages, profiles and saved state.
  std::string name;
  /// The rule's own options, such as {{"beta1", 0.9}}. Loading a state with others is an error.
  std::map<std::string, double> settings = {};
  /// A parameter's first state: any tensors of any shapes and dtypes. Without it there is none.
  std::function<NamedTensors(const Tensor& weights)> initial_state = {};
  /// Called for each parameter that has a gradient, in the order of their names.
  std::function<void(Update&)> update = {};
};

}  // namespace heed::optim
